import itertools

import numpy as np
import pytest

from engine.graph.values import attribute
from engine.importers import load
from tests.onnx_files import assert_matches_original, random_array, write_onnx


def imported(tmp_path, call, opset=11, size="8,7"):
    graph = f"(float[1,2,{size}] x) => (y) {{ y = {call} }}"
    return load(write_onnx(tmp_path / "m.onnx", graph, opset, {"w": random_array(2, 2, 3, 2)}))


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
@pytest.mark.parametrize("stride", [1, 2, 3])
@pytest.mark.parametrize(
    "call",
    [
        "Conv<{}>(x, w)",
        "ConvTranspose<{}>(x, w)",
        "MaxPool<kernel_shape=[3,2], {}>(x)",
        "AveragePool<kernel_shape=[3,2], {}>(x)",
    ],
)
def test_auto_pad_becomes_pads(tmp_path, call, stride, auto_pad):
    model = imported(tmp_path, call.format(f'auto_pad="{auto_pad}", strides=[{stride},{stride}]'))
    assert_matches_original(model)
    assert "auto_pad" not in model.graph[0].attributes
    assert model.layers["y"].attributes["auto_pad"] == auto_pad


@pytest.mark.parametrize("size", ["16,13", "17,14", "18,15"])
def test_output_shape_becomes_pads(tmp_path, size):
    model = imported(tmp_path, f"ConvTranspose<strides=[2,2], output_shape=[{size}]>(x, w)")
    assert_matches_original(model)
    assert "output_shape" not in model.graph[0].attributes


@pytest.mark.parametrize("opset", [11, 22])
@pytest.mark.parametrize("pool", ["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1,"])
def test_ceil_mode_becomes_pads_where_exact(tmp_path, opset, pool):
    for kernel, stride, pad in itertools.product([2, 3], [2, 3], [0, 1]):
        window = f"kernel_shape=[{kernel},{kernel}], strides=[{stride},{stride}], pads={[pad] * 4}"
        model = imported(tmp_path, f"{pool} {window}, ceil_mode=1>(x)", opset, size="5,6")
        assert_matches_original(model)
        if not (pad and "count_include_pad" in pool):
            assert not attribute(model.graph[0], "ceil_mode")


def test_same_padding_counts_a_pools_dilation(tmp_path, caplog):
    call = 'MaxPool<kernel_shape=[3], dilations=[2], auto_pad="SAME_UPPER">(x)'
    model = imported(tmp_path, call, size="5")
    x = np.float32([[[1, 5, 2, 4, 3]] * 2])
    assert model.run({"x": x})["y"][0, 0].tolist() == [2, 5, 3, 5, 3]
    assert "ONNX Runtime would pad it otherwise" in caplog.text
