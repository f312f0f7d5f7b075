"""What has been typed into the wizard so far."""

import os
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QCoreApplication

from engine.config.fields import CONFIG, PATH_KINDS, FieldSpec, check_value, field_spec, split_key
from engine.config.settings import model_settings
from engine.config.vendor import is_config
from engine.errors import InputError
from engine.examples import projects_home
from engine.importers import MODEL_SUFFIXES
from studio.state.paths import path_problem, resolve

FOLDER = "folder"
MODEL_KEYS = ("model", "weights", "shape")
SAMPLE_KEYS = ("calibration", "samples", "labels")
PICTURE_KEYS = ("color", "mean", "scale", "resize", "resize_like", "resize_to", "mean_image")
KEYS = (*MODEL_KEYS, "target", *SAMPLE_KEYS, *PICTURE_KEYS)
INPUT_KEYS = ("calibration", "samples", *PICTURE_KEYS)  # each of several inputs has its own
BESIDE_CONFIG = ("model", "target", "samples", "labels", FOLDER)  # a config states the rest


def _specs() -> dict[str, FieldSpec]:
    specs = {key: field_spec(key) for key in KEYS}
    model = specs["model"]
    specs["model"] = replace(
        model,
        title=QCoreApplication.translate("Draft", "Model or config"),
        help=QCoreApplication.translate(
            "Draft",
            "An .onnx, .tflite, .pb, .tmfile or Caffe .prototxt, or an NNIE or TIDL config.",
        ),
        patterns=model.patterns + CONFIG.patterns,
    )
    specs[FOLDER] = replace(
        model,
        key=FOLDER,
        kind="folder",
        title=QCoreApplication.translate("Draft", "Project folder"),
        help=QCoreApplication.translate(
            "Draft", "Holds project.toml and what is built. Your files stay where they are."
        ),
        patterns=(),
    )
    return specs


def _unused(folder: Path) -> Path:
    candidate, number = folder, 1
    while os.path.lexists(candidate):
        number += 1
        candidate = folder.with_name(f"{folder.name} {number}")
    return candidate


class Draft:
    """The project's folder and the weights follow the model until they are chosen."""

    def __init__(self) -> None:
        self.folder = Path.cwd()
        self.specs = _specs()
        self.is_config = False
        self.inputs: tuple[str, ...] = ()  # their names, if the model has several
        self.input = ""  # the one whose settings the form shows
        self._typed: dict[str, str] = {}
        self._guessed: dict[str, str] = {}

    def name_inputs(self, names: tuple[str, ...]) -> None:
        """What was typed before the model was read goes to its first input."""
        names = names if len(names) > 1 and not self.is_config else ()
        if names != self.inputs:
            typed = {key: self.text(key) for key in INPUT_KEYS}
            self.inputs, self.input = names, next(iter(names), "")
            self._typed |= {self._stored(key): text for key, text in typed.items()}

    def _stored(self, key: str) -> str:
        return f"inputs.{self.input}.{key}" if self.inputs and key in INPUT_KEYS else key

    def _for_all_inputs(self, keys: tuple[str, ...]) -> list[str]:
        own = [key for key in keys if self.inputs and key in INPUT_KEYS]
        shared = [key for key in keys if key not in own]
        return [*shared, *(f"inputs.{name}.{key}" for name in self.inputs for key in own)]

    def spec(self, key: str) -> FieldSpec:
        return self.specs[split_key(key)[-1]]

    @property
    def lacks_samples(self) -> bool:
        owners = [f"inputs.{name}." for name in self.inputs] or [""]
        given = self.settings(SAMPLE_KEYS)
        return not all({f"{owner}calibration", f"{owner}samples"} & set(given) for owner in owners)

    def text(self, key: str) -> str:
        return self._typed.get(self._stored(key), self._guessed.get(key, ""))

    def set_text(self, key: str, text: str) -> None:
        self._typed[self._stored(key)] = text
        if key == "model":
            self._follow_model()

    def _follow_model(self) -> None:
        self._guessed, self.is_config = {}, False
        if self.error("model"):
            return
        model = self.path("model")
        self._guessed[FOLDER] = str(_unused(projects_home() / model.stem))
        try:
            self.is_config = is_config(model)
            self._guessed["weights"] = str(model_settings(model, {}).get("weights") or "")
        except InputError:
            return  # the worker reads the model too, and says what is wrong

    def error(self, key: str) -> str | None:
        if not self.applies(key) or (key == FOLDER and self.text(key).strip()):
            return None  # the folder is made if need be
        try:
            if key != FOLDER:
                check_value(key, self.text(key))
        except InputError as error:
            return error.message
        return path_problem(self.spec(key), self.folder, self.text(key))

    def applies(self, key: str) -> bool:
        if self.is_config:
            return key in BESIDE_CONFIG
        suffix = self.path("model").suffix.lower()
        return key != "weights" or suffix == ".prototxt" or suffix not in MODEL_SUFFIXES

    def path(self, key: str) -> Path:
        return resolve(self.folder, self.text(key))

    def is_valid(self, keys: tuple[str, ...]) -> bool:
        return not any(self.error(key) for key in self._for_all_inputs(keys))

    def settings(self, keys: tuple[str, ...] = KEYS) -> dict[str, str]:
        """Those that are given and apply, as they would be written after --set."""
        given = [
            key
            for key in self._for_all_inputs(keys)
            if self.text(key).strip() and self.applies(key)
        ]
        paths = {key: str(self.path(key)) for key in given if self.spec(key).kind in PATH_KINDS}
        return {key: self.text(key).strip() for key in given} | paths

    def command(self) -> list[str]:
        settings = self.settings()
        words = ["new", str(self.path(FOLDER)), "--model", settings.pop("model", "")]
        for key, value in settings.items():
            words += ["--set", f"{key}={value}"]
        return words
