"""Published models, against ONNX Runtime on the original file."""

import os
from pathlib import Path

import onnx
import pytest

from engine.graph.ancestry import sources_of
from engine.graph.values import has_static_shape
from engine.importers import load
from tests.onnx_files import assert_matches_original
from tests.shared_data import needs_shared, zoo

LARGE_MODELS = os.environ.get("NPU_STUDIO_MODELS")


def check_import(path, shapes=None):
    model = load(path, shapes=shapes)
    types = {tensor.data_type for tensor in onnx.load(path).graph.initializer}
    assert_matches_original(model, 2e-2 if onnx.TensorProto.FLOAT16 in types else 1e-4)

    known = {*model.graph.inputs, *model.graph.initializers.values()}
    for node in model.graph:
        assert known.issuperset(value for value in node.inputs if value is not None)
        assert all(value.dtype and has_static_shape(value) for value in node.outputs)
        assert sources_of(node) and set(sources_of(node)) <= set(model.layers)
        assert node.op_type not in ("Constant", "Shape") and "auto_pad" not in node.attributes
        known.update(node.outputs)
    assert len({value.name for value in known if value.name}) == len(known)
    assert len({node.name for node in model.graph if node.name}) == len(model.graph)


@needs_shared
@pytest.mark.parametrize("card", zoo("onnx"), ids=lambda card: card["name"])
def test_zoo(card):
    shapes = {entry["name"]: entry["shape"] for entry in card["inputs"]}
    check_import(card["folder"] / card["files"]["model"], shapes)


@pytest.mark.skipif(not LARGE_MODELS, reason="set NPU_STUDIO_MODELS to a folder of .onnx files")
def test_large_models():
    paths = sorted(Path(LARGE_MODELS).glob("*.onnx"))
    assert paths
    for path in paths:
        check_import(path)
