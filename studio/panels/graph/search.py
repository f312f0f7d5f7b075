"""Finding layers by name or type."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from studio import theme
from studio.panels.graph.nodes import Node
from studio.widgets.basics import label, row, styled, tool_button


class Search(QWidget):
    changed = Signal()
    went_to = Signal(object)  # a Node
    left = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.matches: list[Node] = []
        self._nodes: Sequence[Node] = ()
        self._types: Mapping[str, str] = {}
        self._place = -1
        self.editor, self.count = QLineEdit(), label(look="hint")
        self.editor.setPlaceholderText(self.tr("Name or type"))
        self.editor.setToolTip(
            self.tr("Find layers, fused ones too (Ctrl+F). Enter goes to the next, Esc clears.")
        )
        self.editor.addAction(theme.icon("find"), QLineEdit.ActionPosition.LeadingPosition)
        self.editor.setMinimumWidth(70)
        self.editor.setMaximumWidth(170)
        self.previous = tool_button("up", self.tr("Previous (Shift+Enter)"), lambda: self.step(-1))
        self.next = tool_button("down", self.tr("Next (Enter)"), lambda: self.step(1))
        self.setLayout(row(self.editor, self.count, self.previous, self.next, gap=3))
        self.editor.textChanged.connect(self._typed)
        self._match()

    def look_in(self, nodes: Sequence[Node], source_types: Mapping[str, str]) -> None:
        self._nodes, self._types = nodes, source_types
        self._match()

    def begin(self) -> None:
        self.editor.setFocus()
        self.editor.selectAll()

    def step(self, way: int) -> None:
        if self.matches:
            self._place = (max(self._place, 0) if way < 0 else self._place) + way
            self._place %= len(self.matches)
            self.count.setText(f"{self._place + 1}/{len(self.matches)}")
            self.went_to.emit(self.matches[self._place])

    def _typed(self) -> None:
        self._match()
        self.changed.emit()
        self.step(1)

    def _match(self) -> None:
        wanted = self.editor.text().strip().casefold()
        self.matches = [node for node in self._nodes if wanted and wanted in self._words(node)]
        self._place = -1
        self.count.setText(str(len(self.matches)))
        styled(self.editor, "invalid" if wanted and not self.matches else "")
        for part in (self.count, self.previous, self.next):
            part.setVisible(bool(wanted))

    def _words(self, node: Node) -> str:
        sources = () if node.is_crossing else node.box.sources
        types = (self._types.get(name, "") for name in sources)
        return "\n".join((node.box.name, node.box.kind, *sources, *types)).casefold()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self.editor.clear()
            self.left.emit()
        else:
            super().keyPressEvent(event)
