"""The ONNX importer: any opset from 7 on, to float32 at one opset with static shapes."""

from collections.abc import Mapping
from pathlib import Path

from engine.errors import InputError
from engine.graph.model import Model
from engine.graph.values import Shape
from engine.importers.onnx.inputs import make_constant, pin_inputs
from engine.importers.onnx.lowering import lower
from engine.importers.onnx.precision import make_float32
from engine.importers.onnx.reading import read_model


def load_onnx(
    path: Path, shapes: Mapping[str, Shape], constants: Mapping[str, float] | None = None
) -> Model:
    try:
        model = read_model(path)
        make_float32(model.graph)
        symbols = pin_inputs(model.graph, shapes)
        make_constant(model.graph, constants or {})
        layers, stated = lower(model, symbols)
    except InputError as error:
        raise InputError(error.message, error.file or path, layer=error.layer) from None
    return Model(model, layers, "onnx", path, stated=stated)
