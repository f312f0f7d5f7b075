"""A form generated from a table of fields. It edits text, and leaves meaning to its settings."""

import os
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QCoreApplication, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from engine.config.fields import PATH_KINDS, FieldSpec, format_value
from studio.widgets import column, frame, label, row, styled, tool_button

Choices = Sequence[tuple[str, str]]  # each a value and its label
TITLE_WIDTH = 148
FOLDER = "folder"  # a kind of field that only the window has


class Settings(Protocol):
    @property
    def folder(self) -> Path:
        """Where relative paths start."""

    def text(self, key: str) -> str: ...

    def set_text(self, key: str, text: str) -> None: ...

    def error(self, key: str) -> str | None: ...


def path_problem(spec: FieldSpec, folder: Path, typed: str) -> str | None:
    """Such a setting can be saved, but will not run."""
    if not typed.strip():
        return QCoreApplication.translate("Form", "This is required.") if spec.required else None
    if spec.kind in ("file", "samples") and not os.path.exists(resolve(folder, typed)):  # noqa: PTH110 (never raises)
        return QCoreApplication.translate("Form", "Nothing is at this path.")
    return None


def resolve(folder: Path, typed: str) -> Path:
    return folder / os.path.expanduser(typed.strip().strip('"').replace("\\", "/"))  # noqa: PTH111 (never raises)


class _Combo(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the form must not change a setting


class Field(QWidget):
    edited = Signal()

    def __init__(self, spec: FieldSpec, settings: Settings, choices: Choices) -> None:
        super().__init__()
        self.spec, self._settings = spec, settings
        self._default = format_value(spec.key, spec.default)
        self.editor = self._combo(choices) if choices else self._line()
        self.editor.setAccessibleName(spec.title)
        self.note = label(spec.help, "hint", wrap=True)
        title = label(spec.title, wrap=True)
        title.setFixedWidth(TITLE_WIDTH)
        title.setContentsMargins(0, 5, 0, 0)
        layout = row(title, column(row(self.editor, *self._pickers(), gap=2), self.note, gap=3))
        layout.setAlignment(title, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)

    def _line(self) -> QLineEdit:
        line = QLineEdit()
        line.setPlaceholderText(self._default)
        line.textEdited.connect(self._store)
        return line

    def _combo(self, choices: Choices) -> QComboBox:
        combo = _Combo()
        combo.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        if self.spec.default is None:
            combo.addItem(self.tr("Default"), "")
        for value, title in choices:
            combo.addItem(title, value)
        combo.activated.connect(lambda index: self._store(combo.itemData(index)))
        return combo

    def _pickers(self) -> list[QWidget]:
        spec = self.spec
        kinds = [self.tr("All files (*)")]
        if spec.patterns:
            kinds.insert(0, f"{spec.title} ({' '.join(spec.patterns)})")
        dialog = (
            QFileDialog.getSaveFileName if spec.kind == "save_file" else QFileDialog.getOpenFileName
        )

        def file(start: str) -> str:
            return dialog(self, spec.title, start, ";;".join(kinds))[0]

        def folder(start: str) -> str:
            return QFileDialog.getExistingDirectory(self, spec.title, start)

        pickers: list[QWidget] = []
        if spec.kind in ("samples", FOLDER):
            tip = self.tr("Choose a folder")
            pickers.append(tool_button("folder", tip, lambda: self._pick(folder)))
        if spec.kind in PATH_KINDS or spec.patterns:
            pickers.append(tool_button("file", self.tr("Choose a file"), lambda: self._pick(file)))
        return pickers

    def _pick(self, dialog: Callable[[str], str]) -> None:
        start = resolve(self._settings.folder, self._settings.text(self.spec.key))
        if chosen := dialog(str(start)):
            self._store(chosen)
            self.load()

    def _store(self, typed: str) -> None:
        self._settings.set_text(self.spec.key, typed)
        self.check()
        self.edited.emit()

    def load(self) -> None:
        typed = self._settings.text(self.spec.key)
        if isinstance(self.editor, QLineEdit):
            self.editor.setText(typed)
        else:
            value = typed or self._default
            if self.editor.findData(value) < 0:
                self.editor.addItem(value, value)
            self.editor.setCurrentIndex(self.editor.findData(value))
        self.check()

    def check(self) -> None:
        problem = self.problem
        self.note.setText(problem or self.spec.help)
        styled(self.note, "error" if problem else "hint")
        styled(self.editor, "invalid" if problem else "")

    @property
    def problem(self) -> str | None:
        settings, key = self._settings, self.spec.key
        return settings.error(key) or path_problem(self.spec, settings.folder, settings.text(key))


class Form(QWidget):
    edited = Signal()

    def __init__(
        self, specs: Sequence[FieldSpec], settings: Settings, choices: Mapping[str, Choices] = {}
    ) -> None:
        """`choices` holds, by key, those that a field's table cannot know."""
        super().__init__()
        switch = ("true", self.tr("Yes")), ("false", self.tr("No"))
        self.fields: dict[str, Field] = {}
        for spec in specs:
            offered = switch if spec.kind == "boolean" else choices.get(spec.key, spec.choices)
            self.fields[spec.key] = Field(spec, settings, offered)
            self.fields[spec.key].edited.connect(self.edited)
        layout = column(gap=12)
        for group, fields in groupby(self.fields.values(), lambda field: field.spec.group):
            rows = column(label(group, "heading"), *fields, gap=10, margins=(16, 12, 12, 14))
            layout.addWidget(frame(rows, "card"))
        self.setLayout(layout)

    def load(self) -> None:
        for field in self.fields.values():
            field.load()
