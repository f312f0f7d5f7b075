"""A text editor above its search bar."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextCursor, QTextDocument
from PySide6.QtWidgets import QLineEdit, QWidget

from studio.widgets.basics import bar, column, label, styled, tool_button
from studio.widgets.editor.text import TextEditor

Keys = QKeySequence.StandardKey


class SearchableEditor(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.editor = TextEditor()
        self.sought = QLineEdit(placeholderText=self.tr("Find"))
        self.sought.setAccessibleName(self.tr("Find"))
        self.sought.setMaximumWidth(260)
        self.count = label(look="hint")
        self.bar = bar(
            self.sought,
            tool_button("up", self.tr("Previous match (Shift+F3)"), lambda: self._step(True)),
            tool_button("down", self.tr("Next match (F3 or Enter)"), lambda: self._step(False)),
            self.count,
            None,
            tool_button("close", self.tr("Close the search (Esc)"), self._close_search),
        )
        self.setLayout(column(self.bar, self.editor, gap=0))
        self.bar.hide()
        self.sought.textEdited.connect(self._follow_typing)
        self.editor.edited.connect(self._count)
        for widget in (self.editor, self.sought):
            widget.installEventFilter(self)

    def search(self) -> None:
        selected = self.editor.textCursor().selectedText()
        if selected and "\u2029" not in selected:
            self.sought.setText(selected)
        self.bar.show()
        self.sought.selectAll()
        self.sought.setFocus()
        self.editor.highlight(self.sought.text())
        self._count()

    def _close_search(self) -> None:
        self.bar.hide()
        self.editor.highlight("")
        self.editor.setFocus()

    def _follow_typing(self, sought: str) -> None:
        cursor = self.editor.textCursor()
        cursor.setPosition(cursor.selectionStart())  # the match so far may grow
        self.editor.setTextCursor(cursor)
        self.editor.highlight(sought)
        self._step(False)

    def _step(self, backward: bool) -> None:
        document, sought = self.editor.document(), self.sought.text()
        flags = QTextDocument.FindFlag.FindBackward if backward else QTextDocument.FindFlag(0)
        found = document.find(sought, self.editor.textCursor(), flags)
        if found.isNull():
            found = document.find(sought, document.characterCount() - 1 if backward else 0, flags)
        if not found.isNull():
            self.editor.setTextCursor(found)
        self._count()

    def _count(self) -> None:
        if self.bar.isHidden():
            return
        sought, cursor = self.sought.text().lower(), self.editor.textCursor()
        total = self.editor.text.lower().count(sought)
        if not sought:
            words = ""
        elif cursor.selectedText().lower() == sought:
            cursor.setPosition(cursor.selectionStart())
            cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
            number = cursor.selectedText().lower().count(sought) + 1
            words = self.tr("{} of {}").format(number, total)
        else:
            words = self.tr("Matches: {}").format(total) if total else self.tr("No matches")
        self.count.setText(words)
        styled(self.sought, "" if total else "invalid")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Takes its keys before the window does, where Ctrl+F may search something else."""
        kinds = QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress
        if not isinstance(event, QKeyEvent) or event.type() not in kinds:
            return False
        key, is_pressed = event.key(), event.type() == QEvent.Type.KeyPress
        is_enter = watched is self.sought and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if event.matches(Keys.Find):
            action = self.search
        elif key == Qt.Key.Key_Escape and self.bar.isVisible():
            action = self._close_search
        elif key == Qt.Key.Key_F3 or is_enter:
            backward = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            action = lambda: self._step(backward)  # noqa: E731
        else:
            return False
        if is_pressed:
            action()
        event.accept()
        return True
