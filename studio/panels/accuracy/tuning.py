"""The steps that tuning tried, and the choice among its points of accuracy against latency."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QHeaderView, QPushButton, QTableView, QWidget

from engine.errors import InputError
from engine.history import RunRecord
from engine.net.tuning import Point, Trial
from engine.profile.figures import duration
from studio import text, theme
from studio.panels.accuracy.curve import CurvePlot
from studio.panels.accuracy.writing_back import WriteBackButton
from studio.state.document import Document
from studio.state.runner import Runner
from studio.widgets.basics import Line, Pages, bar, column, frame, label, row, styled
from studio.widgets.tables import Column, Index, Role, Table, TableModel

_NAMES_IN_A_TIP = 20


class TuningPanel(QWidget):
    def __init__(self, document: Document, runner: Runner, run: QAction) -> None:
        super().__init__()
        self._document, self._runner, self._run = document, runner, run
        self._runs: Sequence[RunRecord] = ()
        self.plot, self.readout, self.origin = CurvePlot(), Line(look="hint"), Line(look="hint")
        self.step_model = TableModel(self._step_columns(), self)
        self.point_model = TableModel(self._point_columns(), self)
        self.steps, self.points = _table(self.step_model), _table(self.point_model)
        self.use = styled(QPushButton(self.tr("Use this point")), "primary")
        self.use.setToolTip(self.tr("Make its layers the job's 16-bit layers. Undo takes it back."))
        self.write_back = WriteBackButton(document, runner.drawer)
        self.tune = QPushButton(self.tr("Tune"))
        self.tune.setToolTip(self.tr("Set effort to best and precision to auto, and run"))
        self.curve_pages = Pages("accuracy", self._arrange_curve())
        self.step_pages = Pages("accuracy", self.steps)
        self._arrange()

        self.plot.picked.connect(self.points.selectRow)
        self.points.selectionModel().currentRowChanged.connect(self._follow_point)
        self.use.clicked.connect(self._use)
        self.tune.clicked.connect(self._tune)
        document.result_changed.connect(self._refresh)
        for signal in (document.edited, document.survey_changed, runner.running_changed):
            signal.connect(self._follow_settings)
        self._refresh()

    def _arrange_curve(self) -> QWidget:
        self.points.setFixedWidth(290)
        footer = row(self.readout, self.write_back, self.use, margins=(12, 6, 8, 6))
        footer.setStretchFactor(self.readout, 1)
        return frame(column(row(self.plot, self.points, gap=0), footer, gap=0), "canvas")

    def _arrange(self) -> None:
        self.steps.setSelectionMode(QTableView.SelectionMode.NoSelection)
        title = row(label(self.tr("Accuracy against latency"), "section"), self.origin)
        title.setStretchFactor(self.origin, 1)
        steps = bar(label(self.tr("Steps tried"), "section"), None)
        layout = column(bar(title, self.tune), self.curve_pages, steps, self.step_pages, gap=0)
        layout.setStretchFactor(self.curve_pages, 3)
        layout.setStretchFactor(self.step_pages, 2)
        self.setLayout(layout)

    def _step_columns(self) -> list[Column]:
        def ink(trial: Trial) -> QColor:
            return QColor(theme.colors.text if trial.kept else theme.colors.muted)

        inked = partial(Column, extras={Role.ForegroundRole: ink})
        verdicts = self.tr("left out"), self.tr("kept")
        return [
            inked(self.tr("Step"), lambda trial: text.translated(trial.step), numeric=False),
            inked(self.tr("Before"), lambda trial: trial.before_db, text.decibels),
            inked(self.tr("After"), lambda trial: trial.after_db, text.decibels),
            inked(self.tr("Gain"), lambda trial: trial.gain_db, "{:+z.1f} dB".format),
            inked(self.tr("Verdict"), lambda trial: verdicts[trial.kept]),
        ]

    def _point_columns(self) -> list[Column]:
        def count(point: Point) -> str:
            return text.dotted(str(len(point.layers)), self.tr("chosen") if point.chosen else "")

        tips = {Role.ToolTipRole: lambda point: text.tooltip(*point.layers[:_NAMES_IN_A_TIP])}
        return [
            Column(self.tr("16-bit layers"), count, numeric=False, extras=tips),
            Column(self.tr("Latency"), lambda point: point.latency_ratio, "{:.2f}×".format),
            Column(self.tr("SQNR"), lambda point: point.sqnr_db, text.decibels),
        ]

    @property
    def point(self) -> Point | None:
        index = self.points.currentIndex()
        return self.point_model.rows[index.row()] if index.isValid() else None

    def show_runs(self, runs: Sequence[RunRecord]) -> None:
        self._runs = runs
        self._refresh()

    def _refresh(self) -> None:
        report = self._document.report
        tuning = report.tuning if report else None
        self.step_model.set_rows(tuning.trials if tuning else ())
        if self.step_model.rows:
            self.step_pages.show_content()
        else:
            advice = self.tr("Effort best tries steps that win accuracy back, and lists them here.")
            self.step_pages.show_advice(self.tr("No steps were tried"), advice)
        self.origin.setText("")
        self._show_points(tuning.points if tuning and tuning.points else self._earlier_points())
        self._follow_settings()

    def _earlier_points(self) -> Sequence[Point]:
        """A run with a picked point measures no others, so the curve that it came from stays."""
        report = self._document.report
        for run in self._runs if report else ():
            is_alike = report and (run.report.job, run.report.target) == (report.job, report.target)
            points = run.report.tuning.points if run.report.tuning else ()
            if is_alike and any(map(self._is_in_use, points)):
                self.origin.setText(self.tr("as measured in run {}").format(run.number))
                return points
        return ()

    def _show_points(self, points: Sequence[Point]) -> None:
        if not points:
            self.point_model.set_rows(())
            advice = self.tr("Precision auto measures what 16-bit layers gain and cost on a chip.")
            self.curve_pages.show_advice(self.tr("No points to choose from"), advice)
        elif points != self.point_model.rows:
            self.point_model.set_rows(points)
            self.plot.show_points(points)
            self.curve_pages.show_content()
            first = max(points, key=lambda point: (self._is_in_use(point), point.chosen))
            self.points.selectRow(points.index(first))

    def _follow_point(self, _current: Index) -> None:
        if point := self.point:
            self.plot.mark(point)
            layers = ", ".join(point.layers) or self.tr("all in 8 bits")
            figures = text.decibels(point.sqnr_db), duration(point.latency_ms)
            self.readout.setText(text.dotted(*figures, layers))
        self._follow_settings()

    def _follow_settings(self) -> None:
        point, is_free = self.point, bool(self._document.project) and not self._runner.running
        is_in_use = bool(point and self._is_in_use(point))
        self.use.setText(self.tr("In use") if is_in_use else self.tr("Use this point"))
        # An edit of the model, or a new mark, may have renamed the point's layers.
        survey = self._document.survey
        is_open = bool(is_free and point and survey and survey.tensors.keys() >= set(point.layers))
        self.use.setEnabled(is_open and not is_in_use)
        self.write_back.offer(point if is_open else None)
        self.tune.setEnabled(is_free)

    def _is_in_use(self, point: Point) -> bool:
        if self._document.project is None:
            return False
        try:
            job = self._document.job()
        except InputError:
            return False
        stated = job.precision, set(job.wide_inputs), set(job.wide_outputs)
        return stated == ("8", set(point.wide_inputs), set(point.wide_outputs))

    def _use(self) -> None:
        point = self.point
        assert point
        wide = {"wide_inputs": point.wide_inputs, "wide_outputs": point.wide_outputs}
        settings = {key: list(names) or None for key, names in wide.items()}
        self._document.set_values({"precision": "8", **settings}, self.tr("picking a point"))

    def _tune(self) -> None:
        settings: dict[str, str | None] = {"effort": "best", "precision": "auto"}
        if any(map(self._is_in_use, self.point_model.rows)):  # or they would be on every point
            settings |= {"wide_inputs": None, "wide_outputs": None}
        with self._document.reporting():
            self._document.set_values(settings, self.tr("tuning"))
            self._run.trigger()


def _table(model: TableModel) -> Table:
    view = Table(model)
    view.setTextElideMode(Qt.TextElideMode.ElideRight)
    header = view.horizontalHeader()
    header.setDefaultSectionSize(78)
    header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return view
