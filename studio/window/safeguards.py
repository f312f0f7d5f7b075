"""Strips that ask about unsaved edits: after a crash, and when a file changes or goes on disk."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPushButton, QWidget

from engine.files import write_atomically
from studio.state.document import Document
from studio.state.recovery import Recovery, discard
from studio.widgets.basics import Notice, column

# Asking is surer than being told: editors replace files, and network drives send no notice.
DISK_CHECK_MS = 1000


class Safeguards(QWidget):
    def __init__(
        self, document: Document, folder: Path, open_project: Callable[[Path], bool]
    ) -> None:
        super().__init__()
        self._document, self._open_project = document, open_project
        self.recovery = Recovery(document, folder)
        self.conflict, self.offer = Notice("warning"), Notice("warning")
        self.reload_button = self._button(self.conflict, self.tr("Reload"), self._settle, False)
        self.keep_button = self._button(self.conflict, self.tr("Keep mine"), self._settle, True)
        self.recover_button = self._button(self.offer, self.tr("Recover"), self._answer, True)
        self.discard_button = self._button(self.offer, self.tr("Discard"), self._answer, False)
        self.deleted = Notice("warning")
        self.setLayout(column(self.offer, self.conflict, self.deleted, gap=0))

        self._timer = QTimer(self, interval=DISK_CHECK_MS)
        self._timer.timeout.connect(self._follow_disk)
        self._timer.start()
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._follow_focus)
        document.edits.conflicts_changed.connect(self._show_conflicts)
        self._show_conflicts()
        self._make_offer()

    def _button(
        self, notice: Notice, title: str, act: Callable[[bool], None], choice: bool
    ) -> QPushButton:
        button = QPushButton(title)
        button.clicked.connect(partial(self._choose, act, choice))
        notice.add_tool(button)
        return button

    def _choose(self, act: Callable[[bool], None], choice: bool, _checked: bool = False) -> None:
        with self._document.reporting():
            act(choice)

    def stop(self) -> None:
        self._timer.stop()
        self.recovery.forget()

    def _follow_disk(self) -> None:
        with self._document.reporting():
            self._document.follow_disk()

    def _follow_focus(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:
            self._document.check_result_files()

    def _show_conflicts(self) -> None:
        names = ", ".join(sorted(path.name for path in self._document.edits.conflicts))
        message = self.tr("Another program has changed {}, and you have unsaved edits there.")
        self.conflict.tell(message.format(names) if names else "")
        names = ", ".join(sorted(path.name for path in self._document.edits.deleted))
        message = self.tr("{} is no longer on disk. Save writes it again.")
        self.deleted.tell(message.format(names) if names else "")

    def _settle(self, keep_edits: bool) -> None:
        self._document.edits.settle_conflicts(keep_edits)

    def _make_offer(self) -> None:
        self._found = self.recovery.left_behind()
        message = self.tr("NPU Studio stopped before your edits to {} were saved.")
        self.offer.tell(message.format(self._found[1].title) if self._found else "")

    def _answer(self, recover: bool) -> None:
        assert self._found
        file, draft = self._found
        if recover:
            texts = {Path(path): text for path, text in draft.texts.items()}
            for path, text in texts.items():
                if draft.stamps.get(str(path)) and not os.path.lexists(path):  # it was deleted
                    write_atomically(path, text.encode())
            if not self._open_project(Path(draft.source)):
                return
            self._document.edits.recover(texts, {Path(p): s for p, s in draft.stamps.items()})
        discard(file)
        self._make_offer()
