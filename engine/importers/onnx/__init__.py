"""The ONNX importer: any opset from 7 on, to float32 at one opset with static shapes."""

from collections.abc import Mapping
from pathlib import Path

from engine.graph.limits import Allowance
from engine.graph.model import Model
from engine.graph.values import Shape, name_of
from engine.importers.onnx.inputs import make_constant, pin_inputs
from engine.importers.onnx.lowering import lower
from engine.importers.onnx.precision import make_float32
from engine.importers.onnx.reading import read_model


def load_onnx(
    path: Path, shapes: Mapping[str, Shape], constants: Mapping[str, float] | None = None
) -> Model:
    allowance = Allowance(path)
    model = read_model(path, allowance)
    make_float32(model.graph)
    symbols = pin_inputs(model.graph, shapes)
    make_constant(model.graph, constants or {})
    layers, stated = lower(model, symbols, allowance)
    return Model(model, layers, "onnx", path, stated=stated)


def input_names(path: Path) -> list[str]:
    inputs = read_model(path, Allowance(path)).graph.inputs
    return [name_of(value) for value in inputs if not value.is_initializer()]
