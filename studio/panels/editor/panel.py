"""The Editor tab: the job's prototxt, with what is wrong with it."""

import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from engine.errors import InputError
from engine.importers import MODEL_SUFFIXES
from studio import text
from studio.panels.editor.sketch import Sketch
from studio.state.document import Document, Place
from studio.widgets.basics import Line, Pages, bar, column, frame, label, tool_button
from studio.widgets.editor.search import SearchableEditor
from studio.widgets.editor.text import Remark

OPENING = re.compile(r"\blayers?\s*:?\s*\{")
NAMING = re.compile(r"""^[^#\n]*?\bname\s*:\s*(["'])(.*?)\1""", re.MULTILINE)
LONGEST_LAYER = 100  # lines


def line_of_layer(prototxt: str, name: str) -> int | None:
    """Read from the text itself, which may be ahead of the last check, or not parse at all."""
    first = OPENING.search(prototxt)  # the net's own name comes before
    start = prototxt.rfind("\n", 0, first.start()) + 1 if first else 0
    found = next((each for each in NAMING.finditer(prototxt, start) if each[2] == name), None)
    return prototxt.count("\n", 0, found.start()) + 1 if found else None


class EditorPanel(QWidget):
    wanted = Signal()  # one of its lines is to be seen

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._path: Path | None = None
        self._is_storing = self._moved_unseen = False
        self._just_left = QTimer(self, singleShot=True)
        self.text_page = SearchableEditor()
        self.editor = self.text_page.editor
        self._title, self.position = Line(look="muted"), label(look="hint")
        find = tool_button("find-text", self.tr("Find (Ctrl+F)"), self.text_page.search)
        tools = bar(self._title, self.position, find)
        tools.layout().setStretchFactor(self._title, 1)  # type: ignore[union-attr]
        self.sketch = Sketch(document)
        halves = QSplitter(handleWidth=3)
        halves.addWidget(frame(column(tools, self.text_page, gap=0)))
        halves.addWidget(self.sketch)
        halves.setCollapsible(0, False)
        halves.setSizes([2000, 1000])  # a proportion
        self.pages = Pages("editor", halves)
        self.setLayout(column(self.pages))

        self.editor.edited.connect(self._store)
        self.editor.cursorPositionChanged.connect(self._show_position)
        self.sketch.layer_picked.connect(self.move_to_layer)
        document.prototxt_changed.connect(self._load)
        document.survey_changed.connect(self._show_problems)
        self._load()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._moved_unseen:  # there was no room to scroll in then
            self._moved_unseen = False
            self.editor.centerCursor()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._just_left.start()

    def _load(self) -> None:
        if self._is_storing:
            return
        path, content = self._document.prototxt_path, self._document.prototxt_text()
        if path != self._path or content is None:
            self.editor.load("")
        self._path = path if content is not None else None
        if content is None:
            self.pages.show_advice(*self._advice())
            return
        self.editor.load(content)
        self._title.setText(path.name if path else "")
        self._show_position()
        self._show_problems()
        self.pages.show_content()

    def _advice(self) -> tuple[str, str]:
        try:
            model = self._document.job(model_only=True).model if self._document.project else None
        except InputError:
            model = None
        if model and model.suffix.lower() in set(MODEL_SUFFIXES) - {".prototxt"}:
            return self.tr("This model cannot be edited as text"), self.tr(
                "To cut it or pin a dimension, set Outputs or Input shape in Settings. To mark a "
                "layer, right-click it in the graph. For other changes, export it again."
            )
        return self.tr("There is no prototxt to edit"), self.tr(
            "Name a Caffe .prototxt as the model in Settings. A vendor config is edited there too."
        )

    def _store(self, typed: str) -> None:
        self._is_storing = True
        try:
            self._document.set_prototxt_text(typed)
        finally:
            self._is_storing = False

    def _show_position(self) -> None:
        cursor = self.editor.textCursor()
        place = cursor.blockNumber() + 1, cursor.positionInBlock() + 1
        self.position.setText(self.tr("Line {}, column {}").format(*place))
        self.sketch.point_at(self._layer_at(place[0]))

    def _layer_at(self, line: int) -> str:
        """The first name after the nearest `layer {` above, or on, this line."""
        block = self.editor.document().findBlockByNumber(line - 1)
        for _ in range(LONGEST_LAYER):
            if not block.isValid() or OPENING.search(block.text()):
                break
            block = block.previous()
        else:
            return ""
        for _ in range(LONGEST_LAYER):
            if found := NAMING.match(block.text()):
                return found[2]
            block = block.next()
        return ""

    def _show_problems(self) -> None:
        self.editor.set_remarks(self._remarks() if self._path else ())

    def _remarks(self) -> Iterator[Remark]:
        document = self._document
        assert self._path
        located = rf"{re.escape(self._path.name)}:(\d+): (.*)"
        if found := re.search(located, document.obstacle, re.DOTALL):
            yield Remark(int(found[1]), "error", found[2])
        for problem in document.survey.verdicts.problems if document.survey else ():
            if problem.line:
                message = text.dotted(problem.message, problem.fix)
                yield Remark(problem.line, problem.severity, message)

    def reveal(self, place: Place) -> None:
        if self._path is None:
            return
        # The window has turned to the graph for a layer. Whoever was editing stays here.
        was_editing = self.isVisible() or self._just_left.isActive()
        if place.line and place.file == self._path and (was_editing or not place.layer):
            self.wanted.emit()
            self.editor.go_to(place.line)
        elif place.layer:
            self.move_to_layer(place.layer)

    def move_to_layer(self, layer: str) -> None:
        if not self._is_storing and (line := line_of_layer(self.editor.text, layer)):
            self._moved_unseen = not self.isVisible()
            self.editor.move_to(line)
