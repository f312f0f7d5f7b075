"""The dialog that makes a project from a model and its samples."""

import os
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from engine.config.fields import CONFIG, FieldSpec, field_spec
from engine.config.vendor import is_config
from engine.errors import InputError
from engine.examples import projects_home
from engine.project import Project
from studio.form import Form, path_problem, resolve
from studio.widgets import Notice, column, label, row, styled

FOLDER = "folder"
KEYS = ("model", "weights", "calibration", "labels")


class _Draft:
    """What has been typed so far. The project's folder follows the model until it is chosen."""

    def __init__(self) -> None:
        self.folder = Path.cwd()
        self.specs: dict[str, FieldSpec] = {}
        self._typed: dict[str, str] = {}

    def text(self, key: str) -> str:
        if key == FOLDER and FOLDER not in self._typed and self.text("model").strip():
            return str(_unused(projects_home() / self.path("model").stem))
        return self._typed.get(key, "")

    def set_text(self, key: str, text: str) -> None:
        self._typed[key] = text

    def error(self, key: str) -> str | None:
        if key == FOLDER and self.text(key).strip():
            return None  # it is made if need be
        return path_problem(self.specs[key], self.folder, self.text(key))

    def applies(self, key: str) -> bool:
        return key not in ("weights", "calibration") or not is_config(self.path("model"))

    def path(self, key: str) -> Path:
        return resolve(self.folder, self.text(key))


def _unused(folder: Path) -> Path:
    candidate, number = folder, 1
    while os.path.lexists(candidate):
        number += 1
        candidate = folder.with_name(f"{folder.name} {number}")
    return candidate


class NewProjectDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("New project"))
        self.project: Project | None = None
        self._draft = _Draft()
        specs = [replace(field_spec(key), group=self.tr("New project")) for key in KEYS]
        specs[0] = replace(
            specs[0],
            title=self.tr("Model or config"),
            help=self.tr("An .onnx file, a Caffe .prototxt, or an NNIE or TIDL config."),
            patterns=specs[0].patterns + CONFIG.patterns,
        )
        folder = replace(
            specs[0],
            key=FOLDER,
            kind="folder",
            title=self.tr("Project folder"),
            help=self.tr("Holds project.toml and what is built. Your files stay where they are."),
            patterns=(),
        )
        self._draft.specs = {spec.key: spec for spec in (*specs, folder)}
        self.form = Form([*specs, folder], self._draft)
        self.notice = Notice("error")
        self.create_button = styled(QPushButton(self.tr("Create")), "primary")
        self.create_button.setDefault(True)
        self.create_button.setEnabled(False)
        cancel = QPushButton(self.tr("Cancel"))
        next_step = label(self.tr("Next, set mean and scale to those used in training."), "hint")
        buttons = row(next_step, None, cancel, self.create_button)
        self.setLayout(column(self.form, self.notice, None, buttons, margins=(14, 14, 14, 14)))
        self.resize(700, 440)

        self.form.edited.connect(self._follow_edit)
        self.create_button.clicked.connect(self._create)
        cancel.clicked.connect(self.reject)

    def _follow_edit(self) -> None:
        folder = self.form.fields[FOLDER]
        if not folder.editor.hasFocus() and self._draft.text(FOLDER):
            folder.load()
        for field in self.form.fields.values():
            field.check()
        self.create_button.setEnabled(not any(f.problem for f in self.form.fields.values()))

    def _create(self) -> None:
        draft = self._draft
        settings = {
            key: draft.path(key) for key in KEYS if draft.text(key).strip() and draft.applies(key)
        }
        try:
            self.project = Project.create(draft.path(FOLDER), **settings)
        except InputError as error:
            self.notice.tell(str(error))
        else:
            self.accept()
