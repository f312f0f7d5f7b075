"""A vendor config as a form and as text, with the files that it cannot find."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QPushButton, QStackedWidget, QWidget

from engine.config.vendor import MissingFile
from studio.state.config_settings import field_key
from studio.state.document import Document
from studio.text import translated
from studio.widgets.basics import Line, Notice, Segments, bar, column, styled
from studio.widgets.editor.search import SearchableEditor
from studio.widgets.editor.text import Remark
from studio.widgets.form import Form, FormPage

MISSING_IN_VIEW = 4


class ConfigView(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: object = None  # the config and the fields that the form was made for
        self._inputs = 1
        self.view = Segments(
            (self.tr("Form"), self.tr("The config's keys, explained")),
            (self.tr("Text"), self.tr("The file as it will be saved. Ctrl+F searches it.")),
        )
        self._title = Line(look="muted")
        self.add_input = styled(QPushButton(self.tr("Add an input")), "link")
        self.missing = Notice("warning")
        self.locate_button = QPushButton(self.tr("Locate…"))
        self.missing.add_tool(self.locate_button)
        self.page, self.text_page = FormPage(), SearchableEditor()
        self.editor = self.text_page.editor
        self._pages = QStackedWidget()
        self._pages.addWidget(self.page)
        self._pages.addWidget(self.text_page)
        tools = bar(self.view, self._title, self.add_input)
        tools.layout().setStretchFactor(self._title, 1)  # type: ignore[union-attr]
        layout = column(tools, self.missing, gap=0)
        layout.addWidget(self._pages, 1)
        self.setLayout(layout)

        self.view.chosen.connect(self._show_view)
        self.editor.edited.connect(self._store_text)
        self.add_input.clicked.connect(self._add_input)
        self.locate_button.clicked.connect(self._locate)

    def reveal_line(self, line: int) -> None:
        self._show_view(1)
        self.editor.go_to(line)

    def reveal(self, key: str) -> None:
        self._show_view(0)
        self.page.reveal(key)

    def refresh(self) -> None:
        vendor = self._document.vendor
        if vendor is None:
            self._shown = None
            self.page.clear()
            return
        config = vendor.config
        if not self.page.is_storing:  # a field must not vanish while it is typed in
            same = self.page.form is not None and self.page.form.settings is vendor
            self._inputs = max(config.input_count, self._inputs if same else 1)
            self._make_form()
        self.page.load()
        self._title.setText(f"{config.path.name} · {translated(config.dialect.title)}")
        self.add_input.setVisible(any(field.per_input for field in config.dialect.fields))
        self.editor.load(config.text)
        remarks = [Remark(d.line, d.severity, d.message) for d in vendor.diagnostics if d.line]
        absent = self.tr("This file was not found.")
        remarks += [Remark(file.line, "error", absent) for file in vendor.missing if file.line]
        self.editor.set_remarks(remarks)
        self._list_missing()

    def _make_form(self) -> None:
        vendor = self._document.vendor
        assert vendor
        specs = vendor.specs(self._inputs)
        if self._shown != (vendor, specs):
            self._shown = vendor, specs
            used = {spec.group for spec in specs if spec.required or vendor.text(spec.key)}
            folded = {spec.key for spec in specs if spec.group not in used}
            self.page.show_form(Form(specs, vendor, folded=folded))

    def _show_view(self, index: int) -> None:
        self.view.choose(index)
        self._pages.setCurrentIndex(index)

    def _store_text(self, text: str) -> None:
        if vendor := self._document.vendor:
            self._inputs = 1
            vendor.set_whole_text(text)

    def _add_input(self) -> None:
        self._inputs += 1
        self.refresh()
        assert self._document.vendor
        fields = self._document.vendor.config.dialect.fields
        self.reveal(field_key(next(f.key for f in fields if f.per_input), self._inputs - 1))

    def _to_locate(self) -> list[MissingFile]:
        vendor = self._document.vendor
        return [f for f in vendor.missing if not vendor.comes_from_import(f)] if vendor else []

    def _list_missing(self) -> None:
        files = self._to_locate()
        heading = self.tr("These files were not found. Locate one, and the others follow.")
        lines = [heading if len(files) > 1 else self.tr("This file was not found.")]
        lines += [file.path for file in files[:MISSING_IN_VIEW]]
        if len(files) > MISSING_IN_VIEW:
            lines.append(self.tr("Problems lists all {}.").format(len(files)))
        self.missing.tell("\n".join(lines) if files else "")

    def _locate(self) -> None:
        vendor, files = self._document.vendor, self._to_locate()
        assert vendor
        names = [file.path.replace("\\", "/").rpartition("/")[2] for file in files]
        title = self.tr("Locate {}").format(names[0])
        if chosen := QFileDialog.getOpenFileName(self, title, str(vendor.folder))[0]:
            located = Path(chosen)
            file = files[names.index(located.name) if located.name in names else 0]
            if root := vendor.root_that_finds(file, located):
                self._document.set_value("root", root)
            else:
                vendor.set_text(field_key(file.key, file.input), located.as_posix())
