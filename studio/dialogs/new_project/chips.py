"""The built-in chips, and how the model fits each."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QRadioButton, QWidget

from engine.targets.problem import Verdicts
from engine.targets.target import builtin_targets
from studio import text
from studio.widgets.basics import Line, column, frame, label, styled

PROBLEMS_IN_TIP = 6


class ChipList(QWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[str, QRadioButton] = {}
        self.fits = {name: label(look="muted") for name in builtin_targets()}
        self._reasons = {name: Line(look="hint") for name in self.fits}
        self._group = QButtonGroup(self)
        grid = QGridLayout()
        grid.setContentsMargins(16, 12, 12, 12)
        grid.setHorizontalSpacing(20)
        grid.setVerticalSpacing(10)
        targets = sorted(builtin_targets().items(), key=lambda pair: pair[1].title)
        for place, (name, target) in enumerate(targets):
            title = text.translated(target.title)
            self.buttons[name] = button = QRadioButton(text.menu_text(title))
            self._group.addButton(button, place)
            description = Line(text.translated(target.description), "hint")
            about = column(button, column(description, margins=(20, 0, 0, 0)), gap=1)
            grid.addLayout(about, place, 0)
            grid.addLayout(column(self.fits[name], self._reasons[name], gap=1), place, 1)
        grid.setColumnStretch(0, 7)
        grid.setColumnStretch(1, 6)
        self.setLayout(column(frame(grid, "card")))
        self._group.idClicked.connect(lambda place: self.chosen.emit(targets[place][0]))

    def select(self, name: str) -> None:
        if name in self.buttons:
            self.buttons[name].setChecked(True)

    def show_unknown(self, words: str) -> None:
        for name in self.fits:
            self._tell(name, words, "muted")

    def show_failure(self, name: str, reason: str) -> None:
        self._tell(name, self.tr("Not checked"), "muted", [reason])

    def show_fit(self, name: str, found: Verdicts) -> None:
        grave = [problem for problem in found.problems if problem.severity != "note"]
        reasons = [text.dotted(problem.layer, problem.message) for problem in grave]
        if not found.simulates:
            self._tell(name, self.tr("✕ Cannot be simulated"), "refusal", reasons)
        elif not found.vendor_accepts:
            self._tell(name, self.tr("Simulates, but its toolchain would refuse it"), "", reasons)
        elif found.cpu_reasons:
            words = self.tr("✓ Fits. Layers on the CPU: {}").format(len(found.cpu_reasons))
            self._tell(name, words, "strong", [text.dotted(*p) for p in found.cpu_reasons.items()])
        else:
            self._tell(name, self.tr("✓ Fits, all on the NPU"), "strong", reasons)

    def _tell(self, name: str, words: str, look: str, reasons: list[str] | None = None) -> None:
        styled(self.fits[name], look).setText(words)
        self._reasons[name].setText("\n".join((reasons or [])[:PROBLEMS_IN_TIP]))
