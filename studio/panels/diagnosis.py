"""The Diagnosis tab: a card for each finding of the last run."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from engine.analysis.diagnosis.finding import Finding, Fix, Gain, fixes_of
from engine.analysis.diagnosis.fixing import fixed_values
from engine.analysis.report import Report
from engine.history.difference import headline
from studio import text, theme
from studio.state.document import Document, Place
from studio.state.runner import Runner
from studio.widgets.basics import (
    Notice,
    Pages,
    bar,
    column,
    frame,
    icon_label,
    label,
    row,
    scrolling,
    styled,
)

LAYERS_LINKED = 5


class FindingCard(QFrame):
    layer_chosen = Signal(str)

    def __init__(self, finding: Finding) -> None:
        super().__init__()
        styled(self, "card")
        self.fix = QPushButton(self.tr("Fix"))
        self.fix.setToolTip(self.tr("Change the job's settings and run again. Undo takes it back."))
        self.links = [self._link(name) for name in finding.layers[:LAYERS_LINKED]]
        self.message = label(finding.message, "heading", wrap=True)
        heading = row(icon_label("warning", 18, theme.colors.warning), self.message, self.fix)
        heading.setStretchFactor(self.message, 1)
        layout = column(heading, margins=(14, 12, 14, 12))
        fix = finding.fix
        for words, look in (
            (finding.evidence, "muted"),
            (fix.summary if fix else "", ""),
            ("\n".join(fix.lines()) if fix else "", "hint"),
            (self._gain(finding.gain) if finding.gain else "", ""),
            (finding.advice, "muted"),
        ):
            if words:
                line = label(words, look, wrap=True)
                line.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
                layout.addWidget(line)
        if self.links:
            layout.addLayout(row(label(self.tr("Show in the graph:"), "hint"), *self.links, None))
        self.setLayout(layout)
        self.fix.setVisible(fix is not None)

    def _link(self, name: str) -> QPushButton:
        short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 130)
        link = styled(QPushButton(text.menu_text(short)), "link")
        link.setToolTip(text.tooltip(name))
        link.clicked.connect(lambda: self.layer_chosen.emit(name))
        return link

    def _gain(self, gain: Gain) -> str:
        words = {
            "measured": self.tr("Measured gain: {0:.1f} → {1:.1f} {2}"),
            "estimated": self.tr("Estimated gain: {0:.1f} → {1:.1f} {2}"),
        }[gain.basis]
        return text.dotted(words.format(gain.before, gain.after, gain.unit), gain.measure)


class DiagnosisPanel(QWidget):
    def __init__(self, document: Document, runner: Runner, run: QAction) -> None:
        super().__init__()
        self._document, self._runner, self._run = document, runner, run
        self.cards: list[FindingCard] = []
        self.fix_all = styled(QPushButton(self.tr("Fix all")), "primary")
        self.stale, self._count = Notice("warning"), label(look="section")
        self._list = column(gap=10)
        page = frame(column(self.stale, self._list, None, margins=(12, 12, 12, 12)), "canvas")
        content = frame(column(bar(self._count, None, self.fix_all), scrolling(page), gap=0))
        self.pages = Pages("diagnosis", content)
        self.outcome = label(wrap=True)
        self._outcome_bar = frame(row(self.outcome, margins=(12, 8, 12, 8)), "bar")
        self._before_fix: Report | None = None  # while the run that a fix started goes on
        layout = column(self._outcome_bar, self.pages, gap=0)
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)
        self.fix_all.clicked.connect(lambda: self._apply(fixes_of(self._findings)))
        document.result_changed.connect(self._refresh)
        document.edited.connect(self._outcome_bar.hide)
        for signal in (document.job_changed, runner.running_changed):
            signal.connect(self._forget_fix)
        for signal in (document.edited, document.staleness_changed, runner.running_changed):
            signal.connect(self._follow_state)
        self._refresh()

    @property
    def _findings(self) -> Sequence[Finding]:
        return self._document.report.findings if self._document.report else ()

    def _refresh(self) -> None:
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = [self._card(finding) for finding in self._findings]
        self._count.setText(self.tr("Findings: {}").format(len(self.cards)))
        self.fix_all.setVisible(len(fixes_of(self._findings)) > 1)
        self._follow_state()
        report = self._document.report
        self._outcome_bar.hide()
        if report and self._before_fix:
            self._tell_outcome(self._before_fix, report)
        if self.cards:
            self.pages.show_content()
        elif report is None:
            advice = self.tr("Click Convert and simulate, or press F5.")
            self.pages.show_advice(self.tr("No results yet"), advice)
        elif not report.outputs:
            advice = self.tr("That takes a source model and test samples.")
            self.pages.show_advice(self.tr("Nothing was compared with float"), advice)
        else:
            advice = self.tr(
                "No known fault costs this run accuracy. Accuracy has each layer's error, and "
                "Tune there tries to win some back."
            )
            self.pages.show_advice(self.tr("No findings"), advice)

    def _tell_outcome(self, earlier: Report, report: Report) -> None:
        before, after = headline(earlier), headline(report)
        left = {finding.message for finding in report.findings}
        gone = [finding.message for finding in earlier.findings if finding.message not in left]
        changes = [
            f"{title} {written(old)} → {written(new)}"
            for title, old, new, written in (
                (self.tr("Output SQNR"), before.sqnr_db, after.sqnr_db, text.decibels),
                (self.tr("Top-1"), before.top1, after.top1, text.percent),
            )
            if old is not None and new is not None
        ]
        applied = self.tr("The fix is applied. Save keeps it, and Undo takes it back.")
        lines = applied, *map(self.tr("✓ No longer found: {}").format, gone), text.dotted(*changes)
        self.outcome.setText("\n".join(lines).strip())
        self._outcome_bar.show()

    def _forget_fix(self) -> None:
        self._before_fix = None

    def _card(self, finding: Finding) -> FindingCard:
        card = FindingCard(finding)
        if fix := finding.fix:
            card.fix.clicked.connect(lambda: self._apply([fix]))
        card.layer_chosen.connect(self._reveal)
        self._list.addWidget(card)
        return card

    def _reveal(self, layer: str) -> None:
        self._document.reveal_requested.emit(Place(layer=layer))

    def _follow_state(self) -> None:
        """A fix was worked out for the settings that ran, so it holds for those alone."""
        is_stale = bool(self.cards) and self._document.is_stale and not self._runner.running
        notice = self.tr("This result is out of date. Press F5 to run again.")
        self.stale.tell(notice if is_stale else "")
        for button in (self.fix_all, *(card.fix for card in self.cards)):
            button.setEnabled(not (is_stale or self._runner.running))

    def _apply(self, fixes: Sequence[Fix]) -> None:
        document = self._document
        with document.reporting():
            document.set_values(fixed_values(document.job(), fixes), self.tr("a fix"))
            self._run.trigger()
            if self._runner.running and document.report:
                self._before_fix = document.report
