"""The functions and the class that `engine` makes public."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from engine import fitting
from engine.compiler import program_of
from engine.errors import InputError
from engine.exporters.names import safe_name
from engine.exporters.source import Source
from engine.exporters.writing import export
from engine.fitting.checker import examine
from engine.graph.model import Model
from engine.net.compiled_file import Compiled, read_compiled, write_compiled
from engine.net.program import Program
from engine.profile.estimation import estimate
from engine.profile.result import Profile
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator
from engine.targets.defaults import target_for
from engine.targets.problem import Problem
from engine.targets.target import Target, builtin_targets
from engine.vision.samples import Sample

# Of the calibration samples. A stream is given to save memory, so less of one is kept.
_KEPT_OF_LIST, _KEPT_OF_STREAM, _KEPT_BYTES = 50, 8, 32 * 2**20


class Net:
    """A quantized network. `convert` and `read` make one."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._compiled = source.compiled

    @property
    def target(self) -> str:
        """The name of the target that it was converted for."""
        return self._compiled.network.target

    @property
    def inputs(self) -> dict[str, tuple[int, ...]]:
        """Shapes by name, in the source's order and layout."""
        return {tensor.name: tensor.shape for tensor in self._compiled.network.inputs}

    @property
    def outputs(self) -> dict[str, tuple[int, ...]]:
        """Shapes by name, in the source's order and layout."""
        return {tensor.name: tensor.shape for tensor in self._compiled.network.outputs}

    def run(
        self, inputs: Mapping[str, np.ndarray], mode: str = "functional", threads: int = 1
    ) -> dict[str, np.ndarray]:
        """Simulate in the target's arithmetic. Inputs and outputs are real values.

        `mode` is "functional", layer by layer, or "chip", which executes the compiled
        instructions. Both give the same numbers, on any number of threads.
        """
        _require("mode", mode, ["functional", "chip"])
        if not isinstance(threads, int | np.integer) or threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads!r}")
        _refuse_nan(inputs)
        return (self._chip if mode == "chip" else self._simulator).run(inputs, int(threads))

    def profile(self) -> Profile:
        """Time and memory, estimated from the compiled schedule."""
        return estimate(self._program)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the compiled file, which `read` opens. It runs here, and not on a board."""
        write_compiled(self._compiled, Path(path))

    def export(self, format: str, path: str | os.PathLike[str]) -> list[Path]:
        """Write a bundle folder for a toolchain, and give its files.

        A path that ends in .tflite, .onnx or .tmfile gets that one file.
        """
        return export(self._source, format, Path(path))

    @cached_property
    def _simulator(self) -> Simulator:
        return Simulator(self._compiled.network)

    @cached_property
    def _program(self) -> Program:
        return program_of(self._compiled)

    @cached_property
    def _chip(self) -> ChipSimulator:
        return ChipSimulator(self._program)


def check(
    model: Model, target: str | os.PathLike[str], *, toolchain: str | None = None
) -> list[Problem]:
    """Every way in which a model does not fit a target, errors first. It needs no weights.

    `toolchain` chooses among those of a chip that has several.
    """
    _require_model(model)
    return examine(model, _target(model, target, toolchain)).problems


def convert(
    model: Model,
    target: str | os.PathLike[str],
    calibration: Iterable[Mapping[str, np.ndarray]] = (),
    precision: str = "8",
    effort: str = "fast",
    *,
    toolchain: str | None = None,
) -> Net:
    """Quantize a model for a target. `calibration` is read once, and may be a generator.

    `target` is a built-in name or the path of a target file. `precision` is "8", "16" or "auto",
    and `effort` is "fast" or "best". A model that is already quantized needs no calibration.
    """
    _require("precision", str(precision), ["8", "16", "auto"])
    _require("effort", effort, ["fast", "best"])
    _require_model(model)
    if isinstance(calibration, Mapping | str) or not isinstance(calibration, Iterable):
        given = type(calibration).__name__
        raise InputError(f"calibration is a list or generator of {{name: array}}, not a {given}")
    chip = _target(model, target, toolchain)
    recipe = Recipe(
        bits=16 if str(precision) == "16" else 8,
        chooses_widths=precision == "auto",
        effort="best" if effort == "best" else "fast",
    )
    samples: list[Sample] = []
    network = convert_model(model, chip, _noting(calibration, model, samples), recipe)
    compiled = Compiled(network, hardware=chip.hardware)
    return Net(
        Source(safe_name(model.path.stem), compiled, chip, model, recipe, None, samples, samples)
    )


def read(path: str | os.PathLike[str]) -> Net:
    """Open a compiled file."""
    compiled = read_compiled(Path(path))
    target = builtin_targets().get(compiled.network.target)
    return Net(Source(safe_name(Path(path).stem), compiled, target))


def with_raw_input(
    model: Model, name: str, *, mean: ArrayLike = 0.0, scale: ArrayLike = 1.0
) -> Model:
    """A model that computes `(raw - mean) * scale` itself, for a board that feeds raw pixels.

    Both broadcast over the input `name`: for the channels of NCHW, give them the shape (3, 1, 1).
    They go into the first convolutions where they can. Unless they change nothing, the input is
    renamed to `NAME_raw`, since it holds other numbers.
    """
    _require_model(model)
    return fitting.with_raw_input(model, name, _numbers("mean", mean), _numbers("scale", scale))


def _numbers(setting: str, given: ArrayLike) -> np.ndarray:
    with suppress(TypeError, ValueError):
        if np.isfinite(numbers := np.asarray(given, np.float64)).all():
            return numbers
    raise InputError(f"{setting} must be finite numbers, not {given!r}")


def _noting(
    calibration: Iterable[Mapping[str, np.ndarray]], model: Model, first: list[Sample]
) -> Iterator[Mapping[str, np.ndarray]]:
    """The samples as they come. Copies of the first few are kept, for exports to pass on."""
    sample_bytes = sum(4 * math.prod(shape) for shape in model.inputs.values())
    wanted = _KEPT_OF_LIST if isinstance(calibration, Sequence) else _KEPT_OF_STREAM
    most = min(max(_KEPT_BYTES // max(sample_bytes, 1), 1), wanted)
    for inputs in calibration:
        yield inputs
        if len(first) < most:
            first.append(Sample((), {n: np.array(v) for n, v in model.checked(inputs).items()}))


def _target(model: Model, name: object, toolchain: str | None) -> Target:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"a target is given by its name or its file's path, not as {name!r}")
    return target_for(model.path, os.fspath(name), toolchain)


def _require_model(model: object) -> None:
    if not isinstance(model, Model):
        raise InputError(f"a model from engine.load is needed, not a {type(model).__name__}")


def _refuse_nan(inputs: object) -> None:
    """No code stands for NaN, so it would pass for a number. The simulators check all else."""
    for name, array in inputs.items() if isinstance(inputs, Mapping) else ():
        if isinstance(array, np.ndarray) and array.dtype.kind == "f" and np.isnan(array).any():
            raise InputError(f"input '{name}' holds NaN, which no integer code stands for")


def _require(setting: str, value: str, allowed: list[str]) -> None:
    if value not in allowed:
        raise InputError(f"{setting} {value!r} is not available: use {' or '.join(allowed)}")
