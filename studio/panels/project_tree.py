"""The project's jobs, and the files of the current one."""

import os
from pathlib import Path, PurePosixPath

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QContextMenuEvent
from PySide6.QtWidgets import QMenu, QTreeWidget, QTreeWidgetItem

from engine.config.fields import PATH_KINDS, FieldSpec
from engine.config.vendor.dialect import NO_FILE
from studio import text, theme
from studio.state.document import Document
from studio.state.paths import resolve
from studio.widgets.form import Settings

TARGET = Qt.ItemDataRole.UserRole  # a job's index, or a setting's key


class ProjectTree(QTreeWidget):
    setting_chosen = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._icons = {name: theme.icon(name) for name in ("folder", "file", "chip", "tensor")}
        self._missing = theme.icon("warning", theme.colors.warning)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setIndentation(12)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # files often differ only at the end
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.itemClicked.connect(self._activate)
        self.itemActivated.connect(self._activate)
        self.menu = QMenu(self)
        for signal in (
            document.job_changed,
            document.edited,
            document.saved,
            document.result_changed,
        ):
            signal.connect(self._refresh)

    def offer(self, actions: list[QAction]) -> None:
        """What can be done with the current job."""
        self.menu.addActions(actions)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        item = self.itemAt(event.pos())
        if item and isinstance(item.data(0, TARGET), int):
            self._activate(item)
        self.menu.popup(event.globalPos())

    def _refresh(self) -> None:
        self.clear()
        document, project = self._document, self._document.project
        if project is None:
            return
        self._unsaved = document.edits.unsaved
        root = QTreeWidgetItem(self, [self._marked(project.title, project.path)])
        root.setIcon(0, self._icons["folder"])
        root.setToolTip(0, text.tooltip(project.title, project.description, str(project.folder)))
        for index, name in enumerate(project.job_names):
            job = QTreeWidgetItem(root, [name])
            job.setIcon(0, self._icons["chip"])
            job.setData(0, TARGET, index)
            job.setToolTip(0, text.tooltip(name, self.tr("Right-click to duplicate or rename")))
            if index == document.job_index:
                job.setFont(0, theme.font(bold=True))
                for spec in document.fields:
                    if spec.kind in PATH_KINDS and document.text(spec.key):
                        self._add_file(job, spec, document)
                if vendor := document.vendor:
                    for key in vendor.specs(vendor.config.input_count):
                        needed = key.job_key and key.kind == "file" and vendor.applies(key.key)
                        if needed and vendor.text(key.key).lower() not in ("", NO_FILE):
                            self._add_file(job, key, vendor)
        self.expandAll()

    def _marked(self, title: str, path: Path) -> str:
        return f"• {title}" if path in self._unsaved else title

    def _add_file(self, job: QTreeWidgetItem, spec: FieldSpec, settings: Settings) -> None:
        typed, problem = settings.text(spec.key).replace("\\", "/"), settings.error(spec.key)
        path = Path(os.path.normpath(resolve(settings.folder, typed)))
        item = QTreeWidgetItem(job, [self._marked(PurePosixPath(typed).name or typed, path)])
        icon = self._icons["tensor" if spec.kind == "samples" else "file"]
        item.setIcon(0, self._missing if problem else icon)
        item.setToolTip(0, text.tooltip(text.translated(spec.title), typed, problem))
        item.setData(0, TARGET, spec.key)

    def _activate(self, item: QTreeWidgetItem | None) -> None:
        target = item.data(0, TARGET) if item else None
        if isinstance(target, str):
            self.setting_chosen.emit(target)
        elif target is not None and target != self._document.job_index:
            self._document.select_job(target)
