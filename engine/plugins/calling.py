"""Calling a custom layer, and holding it to its word."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.plugins.layer import CustomLayer

Operands = Sequence[np.ndarray | None]


@contextmanager
def reporting_faults(file: str | None, what: str, layer: str | None = None) -> Iterator[None]:
    """Turn whatever a plug-in's code raises into an error with its line in that file."""
    try:
        yield
    except InputError as error:
        raise InputError(error.message, error.file, error.line, error.layer or layer) from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((frame.lineno for frame in reversed(frames) if frame.filename == file), None)
        message = f"{what} raised {type(error).__name__}: {error}"
        raise InputError(message, file, line, layer) from error


class CheckedLayer:
    def __init__(self, kind: type[CustomLayer], name: str, attributes: Mapping[str, Any]) -> None:
        self._name = name
        self._type = kind.type
        codes = (getattr(member, "__code__", None) for member in vars(kind).values())
        self._file = next((code.co_filename for code in codes if code), None)
        with reporting_faults(self._file, self._type, name):
            self._layer = kind(name, attributes)

    def shapes(self, inputs: Operands) -> list[tuple[int, ...]]:
        with reporting_faults(self._file, f"{self._type}.shapes", self._name):
            shapes = self._layer.shapes(_read_only(inputs))
        if not isinstance(shapes, list | tuple) or not all(map(_is_shape, shapes)):
            wanted = "a list with a shape of positive whole numbers for each output"
            raise self.error(f"shapes must give {wanted}, not {shapes!r}")
        return [tuple(map(int, shape)) for shape in shapes]

    def run(self, inputs: Operands, shapes: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
        """The first outputs, as many as there are shapes."""
        with reporting_faults(self._file, f"{self._type}.run", self._name):
            results = self._layer.run(_read_only(inputs))
        if not isinstance(results, list | tuple) or not all(map(_is_numeric, results)):
            raise self.error("run must give a list with an array of numbers for each output")
        found = [result.shape for result in results[: len(shapes)]]
        if found != list(shapes):
            raise self.error(f"run gave shapes {found}, and the network needs {list(shapes)}")
        return list(results[: len(shapes)])

    def error(self, message: str) -> InputError:
        return InputError(f"{self._type}.{message}", self._file, layer=self._name)


def _read_only(inputs: Operands) -> list[Any]:
    """Other layers read the same memory."""
    return [None if array is None else np.broadcast_to(array, array.shape) for array in inputs]


def _is_shape(shape: object) -> bool:
    return isinstance(shape, list | tuple) and all(
        isinstance(size, Integral) and int(size) > 0 for size in shape
    )


def _is_numeric(array: object) -> bool:
    return isinstance(array, np.ndarray | np.generic) and array.dtype.kind in "biuf"
