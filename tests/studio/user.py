"""Drives the real window with the mouse and the keyboard."""

from contextlib import contextmanager

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

PATIENCE_MS = 120_000  # the first run on a machine compiles the kernels


class User:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.document, self.runner, self.panels = window.document, window.runner, window.workspace

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def click(self, widget, *place):
        assert widget.isVisible() and widget.isEnabled()
        no_key = Qt.KeyboardModifier.NoModifier
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, no_key, *place)

    def type(self, editor, words):
        editor.selectAll()
        self.qtbot.keyClick(editor, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(editor, str(words))

    def set(self, key, words):
        field = self.panels.settings.form.fields[key]
        self.type(field.editor, words)
        return field

    def view(self, name):
        """The panel of a view, without turning to it."""
        return self.panels.tabs.named(name).panel

    def show(self, panel):
        self.click(self.panels.modes.button_for(panel))

    def open_example(self, name="fashion_onnx"):
        self.click(self.window.welcome.cards[name])

    def start(self):
        self.click(self.window.run_bar.run_button)

    def run(self):
        self.start()
        self.wait(lambda: not self.runner.running)

    def settle(self):
        self.wait(lambda: self.runner.is_idle)

    def click_box(self, item):
        canvas = self.panels.graph.canvas
        canvas.centerOn(item)
        self.click(canvas.viewport(), canvas.mapFromScene(item.pos()))

    def click_cell(self, view, row, column=0):
        index = view.model().index(row, column)
        view.scrollTo(index)
        self.click(view.viewport(), view.visualRect(index).center())

    @contextmanager
    def in_dialog(self, act):
        """Do `act` to the dialog that the block opens."""
        handled = []

        def handle():
            dialog = QApplication.activeModalWidget()
            try:
                act(dialog)
                handled.append(dialog)
            finally:
                if dialog is not None and dialog.isVisible():
                    dialog.reject()

        QTimer.singleShot(0, handle)
        yield
        assert handled

    def answering(self, button):
        return self.in_dialog(lambda box: self.click(box.button(button)))

    @property
    def notice(self):
        notice = self.window.notice
        return notice.message.text() if notice.isVisible() else ""

    @property
    def log(self):
        return self.panels.log.view.toPlainText()
