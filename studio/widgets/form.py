"""A form generated from a table of fields. It edits text, and leaves meaning to its settings."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QCoreApplication, QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPushButton, QScrollArea, QWidget

from engine.config.fields import PATH_KINDS, FieldSpec, format_value
from engine.config.vendor import Key
from studio.state.paths import resolve
from studio.text import translated
from studio.widgets.basics import Line, column, frame, label, row, styled, tool_button

Choices = Sequence[tuple[str, str]]  # each a value and its label
TITLE_WIDTH = 148
WIDEST = 860


class Settings(Protocol):
    @property
    def folder(self) -> Path:
        """Where relative paths start."""

    def text(self, key: str) -> str: ...

    def set_text(self, key: str, text: str) -> None: ...

    def error(self, key: str) -> str | None: ...

    def applies(self, key: str) -> bool: ...


class _Combo(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the form must not change a setting


class _Entry(QLineEdit):
    """Leaves Undo and Redo to the window, if that has them, so that there is one history."""

    def event(self, event: QEvent) -> bool:
        keys = QKeySequence.StandardKey
        asks = isinstance(event, QKeyEvent) and any(map(event.matches, (keys.Undo, keys.Redo)))
        if asks and event.type() == QEvent.Type.ShortcutOverride:
            return False
        return super().event(event)


class Field(QWidget):
    edited = Signal()

    def __init__(
        self, spec: FieldSpec, settings: Settings, choices: Choices, title_width: int
    ) -> None:
        super().__init__()
        self.spec, self._settings = spec, settings
        self._title, self._help = translated(spec.title), translated(spec.help)
        self.is_storing = False
        self._default = format_value(spec.key, spec.default)
        self.editor = self._combo(choices) if choices else self._line()
        self.editor.setAccessibleName(self._title)
        self.note = label(self._help, "hint", wrap=True)
        titles = column(label(self._title, wrap=True), gap=1, margins=(0, 5, 0, 0))
        if isinstance(spec, Key):
            titles.addWidget(Line(spec.key.rpartition("#")[0], "key"))
        titles.addStretch(1)
        title = frame(titles)
        title.setFixedWidth(title_width)
        editing = column(row(self.editor, *self._pickers(), gap=2), self.note, None, gap=3)
        self.setLayout(row(title, editing))

    def _line(self) -> QLineEdit:
        line = _Entry()
        line.setPlaceholderText(self._default)
        line.textEdited.connect(self._store)
        return line

    def _combo(self, choices: Choices) -> QComboBox:
        combo = _Combo()
        combo.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        if self.spec.default is None:
            combo.addItem(self.tr("Not set") if self.spec.required else self.tr("Default"), "")
        for value, title in choices:
            combo.addItem(translated(title), value)
        combo.activated.connect(lambda index: self._store(combo.itemData(index)))
        return combo

    def _pickers(self) -> list[QWidget]:
        spec = self.spec
        kinds = [self.tr("All files (*)")]
        if spec.patterns:
            kinds.insert(0, f"{self._title} ({' '.join(spec.patterns)})")
        dialog = (
            QFileDialog.getSaveFileName if spec.kind == "save_file" else QFileDialog.getOpenFileName
        )

        def file(start: str) -> str:
            return dialog(self, self._title, start, ";;".join(kinds))[0]

        def folder(start: str) -> str:
            return QFileDialog.getExistingDirectory(self, self._title, start)

        pickers: list[QWidget] = []
        if spec.kind in ("samples", "folder"):
            tip = self.tr("Choose a folder")
            pickers.append(tool_button("folder", tip, lambda: self._pick(folder)))
        if spec.kind in PATH_KINDS or spec.patterns:
            pickers.append(tool_button("file", self.tr("Choose a file"), lambda: self._pick(file)))
        return pickers

    def _pick(self, dialog: Callable[[str], str]) -> None:
        folder = self._settings.folder
        if chosen := dialog(str(resolve(folder, self._settings.text(self.spec.key)))):
            path = Path(chosen)
            self._store((path.relative_to(folder) if folder in path.parents else path).as_posix())
            self.load()

    def _store(self, typed: str) -> None:
        self.is_storing = True
        try:
            self._settings.set_text(self.spec.key, typed)
        finally:
            self.is_storing = False
        self.check()
        self.edited.emit()

    def load(self) -> None:
        """What is being typed is left as it is, though it may be stored in another spelling."""
        if not self.is_storing:
            self._show(self._settings.text(self.spec.key))
        self.check()

    def _show(self, typed: str) -> None:
        if isinstance(self.editor, QComboBox):
            value = typed or self._default
            if self.editor.findData(value) < 0:
                self.editor.addItem(value, value)
            self.editor.setCurrentIndex(self.editor.findData(value))
        elif typed != self.editor.text():
            self.editor.setText(typed)

    def check(self) -> None:
        problem, advice = self.problem, self._help
        applies = self._settings.applies(self.spec.key)
        if not applies and isinstance(self.spec, Key) and self.spec.when:
            condition = translated(self.spec.when.words).replace("`", "")
            advice = self.tr("Applies when {}.").format(condition)
        self.setEnabled(applies or bool(problem) or self.is_storing)
        self.note.setText(problem or advice)
        styled(self.note, "error" if problem else "hint")
        styled(self.editor, "invalid" if problem else "")

    @property
    def problem(self) -> str | None:
        return self._settings.error(self.spec.key)


class Group(QWidget):
    """A card of fields. Rare ones stay folded away until they are asked for or hold a value."""

    def __init__(self, title: str, fields: list[Field], folded: Collection[str]) -> None:
        super().__init__()
        self.fields = fields
        self._rare = [field for field in fields if field.spec.key in folded]
        self.more = styled(QPushButton(), "link")
        self.more.setCheckable(True)
        self.more.toggled.connect(self._fold)
        heading = row(label(translated(title), "heading"), None, self.more)
        rows = column(heading, *fields, gap=10, margins=(16, 12, 12, 12))
        self.setLayout(column(frame(rows, "card")))
        self._fold()

    def keep_in_view(self, wanted: Callable[[Field], object]) -> None:
        for field in [field for field in self._rare if wanted(field)]:
            self._rare.remove(field)
            field.show()
        self._fold()

    def _fold(self) -> None:
        is_open = self.more.isChecked()
        for field in self._rare:
            field.setVisible(is_open)
        self.more.setVisible(bool(self._rare))
        more = self.tr("{} more").format(len(self._rare))
        self.more.setText(self.tr("Fewer") if is_open else more)


class Form(QWidget):
    edited = Signal()

    def __init__(
        self,
        specs: Sequence[FieldSpec],
        settings: Settings,
        choices: Mapping[str, Choices] = {},
        folded: Collection[str] = (),
        title_width: int = TITLE_WIDTH,
    ) -> None:
        """`choices` holds, by key, those that a field's table cannot know."""
        super().__init__()
        self.settings = settings
        switch = ("true", self.tr("Yes")), ("false", self.tr("No"))
        self.fields: dict[str, Field] = {}
        grouped: dict[str, list[Field]] = {}
        for spec in specs:
            offered = switch if spec.kind == "boolean" else choices.get(spec.key, spec.choices)
            self.fields[spec.key] = field = Field(spec, settings, offered, title_width)
            field.edited.connect(self.edited)
            grouped.setdefault(spec.group, []).append(field)
        self.groups = {title: Group(title, fields, folded) for title, fields in grouped.items()}
        self.setLayout(column(*self.groups.values(), gap=12))

    def load(self) -> None:
        for field in self.fields.values():
            field.load()
        for group in self.groups.values():
            group.keep_in_view(lambda field: self.settings.text(field.spec.key) or field.problem)


class FormPage(QScrollArea):
    """A form that scrolls, and can be exchanged for another."""

    def __init__(self) -> None:
        super().__init__()
        self.form: Form | None = None
        self.setWidgetResizable(True)

    @property
    def is_storing(self) -> bool:
        return self.form is not None and any(f.is_storing for f in self.form.fields.values())

    def clear(self) -> None:
        self.form = None
        if old := self.takeWidget():
            old.setParent(self)  # it may be amid an event of its own
            old.hide()
            old.deleteLater()

    def show_form(self, form: Form) -> None:
        self.clear()
        self.form = form
        form.setMaximumWidth(WIDEST)
        self.setWidget(frame(column(row(form), None, margins=(12, 12, 12, 12)), "canvas"))

    def load(self) -> None:
        if self.form:
            self.form.load()

    def unfold(self, key: str) -> None:
        if self.form and (field := self.form.fields.get(key)):
            self.form.groups[field.spec.group].keep_in_view(lambda other: other is field)

    def reveal(self, key: str) -> None:
        if self.form and (field := self.form.fields.get(key)):
            self.unfold(key)
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            self.ensureWidgetVisible(field)
            field.editor.setFocus()
