"""NPU Studio's engine: load a network, check it, quantize it and simulate it."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from engine.errors import InputError

if TYPE_CHECKING:
    from engine.api import Net, check, convert, read, with_raw_input
    from engine.graph.model import Model
    from engine.importers import load
    from engine.plugins import CustomLayer
    from engine.profile.result import Profile
    from engine.targets.problem import Problem

__all__ = [
    "CustomLayer",
    "InputError",
    "Model",
    "Net",
    "Problem",
    "Profile",
    "check",
    "convert",
    "load",
    "read",
    "with_raw_input",
]

# ONNX Runtime reports usage unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_HOMES = {
    "CustomLayer": "engine.plugins",
    "Model": "engine.graph.model",
    "Problem": "engine.targets.problem",
    "Profile": "engine.profile.result",
    "load": "engine.importers",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the window and `--help` do not wait for ONNX.
    if name not in __all__:
        raise AttributeError(f"module 'engine' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES.get(name, "engine.api")), name)
