"""The current job's settings, beside its vendor config if it has one."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from engine.config.fields import JOB_FIELDS, FieldSpec
from engine.targets.target import builtin_targets
from studio.panels.settings.config import ConfigView
from studio.state.document import Document
from studio.text import translated
from studio.widgets.basics import bar, column, frame, label, row
from studio.widgets.form import Form, FormPage

USUAL = (
    "model", "calibration", "samples", "labels", "color", "resize", "mean", "scale", "target",
    "precision",
)  # fmt: skip
SIDE_WIDTH, SIDE_TITLE_WIDTH = 410, 84


class SettingsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._keys: set[str] = set()
        self.config, self.page = ConfigView(document), FormPage()
        self._heading = bar(label(self.tr("What the project adds"), "section"), None)
        self._side = frame(column(self._heading, self.page, gap=0))
        layout = row(gap=1)
        layout.addWidget(self.config, 3)
        layout.addWidget(self._side, 2)
        self.setLayout(layout)
        document.job_changed.connect(self._follow_job)
        document.edited.connect(self._refresh)
        document.result_changed.connect(self._refresh)
        self._refresh()

    @property
    def form(self) -> Form:
        assert self.page.form
        return self.page.form

    def reveal(self, key: str) -> None:
        (self.page if key in self.form.fields else self.config).reveal(key)

    def _follow_job(self) -> None:
        self._keys = set()
        self.page.clear()
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        self.config.refresh()
        if document.project is None:
            return
        if not self.page.is_storing and not {spec.key for spec in document.fields} <= self._keys:
            self._make_form(document.fields)
        self.config.setVisible(document.vendor is not None)
        self.page.load()
        if document.prototxt_path and not document.vendor:
            self.page.unfold("weights")

    def _make_form(self, specs: tuple[FieldSpec, ...]) -> None:
        self._keys = {spec.key for spec in specs}
        choices = {
            "target": [(n, f"{n}: {translated(t.title)}") for n, t in builtin_targets().items()]
        }
        folded, beside = self._keys - set(USUAL), specs != JOB_FIELDS
        if beside:
            own = [self._beside_config(spec) for spec in specs]
            own.sort(key=lambda spec: (spec.key != "target", spec.key not in USUAL))
            form = Form(own, self._document, choices, folded, SIDE_TITLE_WIDTH)
        else:
            form = Form(specs, self._document, choices, folded)
        self._heading.setVisible(beside)
        self._side.setMinimumWidth(SIDE_WIDTH if beside else 0)
        self.page.show_form(form)

    def _beside_config(self, spec: FieldSpec) -> FieldSpec:
        if spec.key == "target":
            advice = self.tr("The config does not name one. By default, the vendor's usual chip.")
            spec = replace(spec, title=self.tr("Chip"), help=advice)
        return replace(spec, group=self.tr("Project"))
