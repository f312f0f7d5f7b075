"""Paths as they are typed into a field."""

import os
from pathlib import Path

from PySide6.QtCore import QCoreApplication

from engine.config.fields import FieldSpec
from engine.paths import typed_path


def path_problem(spec: FieldSpec, folder: Path, typed: str) -> str | None:
    """Such a setting can be saved, but will not run."""
    if not typed.strip():
        return QCoreApplication.translate("Form", "This is required.") if spec.required else None
    if spec.kind in ("file", "samples", "folder") and not os.path.exists(resolve(folder, typed)):  # noqa: PTH110 (never raises)
        return QCoreApplication.translate("Form", "Nothing is at this path.")
    return None


def resolve(folder: Path, typed: str) -> Path:
    return folder / os.path.expanduser(typed_path(typed.strip()))  # noqa: PTH111 (never raises)
