"""An exported TFLite file, in LiteRT's reference kernels and in Arm's Vela."""

import os
import runpy
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import engine
from engine.net.network import CpuSegment
from tests import exported
from tests.exported import BODIES, VELA, converted, needs_vela, run_tflite, small_model, specified
from tests.onnx_files import random_array, write_onnx
from tests.shared_data import needs_shared
from tests.tflite_codes import Coded, write_operator
from tests.tflite_files import Graph

compile_with_vela = runpy.run_path(Path(__file__).parents[3] / "benchmarks/vela.py")[
    "compile_with_vela"
]
RESNET_18 = os.environ.get("NPU_STUDIO_RESNET18")


def assert_same_bytes(net, inputs, path, simulate=specified, channels_first=True):
    net.export("tflite", path)
    actual, expected = run_tflite(path, inputs, channels_first), simulate(net, inputs)
    assert list(actual) == list(expected)
    for name, wanted in expected.items():
        is_picture = channels_first and wanted.ndim == 4 and actual[name].shape != wanted.shape
        assert len(np.unique(wanted)) > 1
        np.testing.assert_array_equal(
            actual[name], wanted.transpose(0, 2, 3, 1) if is_picture else wanted, strict=True
        )


def operators_of(path):
    return [operator["op_name"] for operator in Interpreter(str(path))._get_ops_details()]


@pytest.mark.parametrize("body", BODIES)
def test_the_reference_kernels_give_the_simulations_bytes(body, tmp_path, caplog):
    assert_same_bytes(*converted(small_model(tmp_path, BODIES[body])), tmp_path / "net.tflite")
    assert "rounds otherwise" not in caplog.text


@pytest.mark.parametrize("body", ["residual", "dense on a cube", "max pools", "tables"])
def test_16_bits(body, tmp_path):
    net, inputs = converted(small_model(tmp_path, BODIES[body]), precision="16")
    assert_same_bytes(net, inputs, tmp_path / "net.tflite")


def test_a_layer_that_litert_rounds_otherwise_is_named(tmp_path, caplog):
    net, _ = converted(small_model(tmp_path, "[last] y = Softmax(c)"), precision="16")
    net.export("tflite", tmp_path / "net.tflite")
    assert "rounds otherwise than the simulator at `last`" in caplog.text


def test_a_plain_classifier_needs_no_transposition(tmp_path):
    net, _ = converted(small_model(tmp_path, BODIES["dense on a cube"]))
    (path,) = net.export("tflite", tmp_path / "net.tflite")
    assert operators_of(path) == ["CONV_2D", "CONV_2D", "RESHAPE", "FULLY_CONNECTED"]


def test_usual_curves_are_operators_and_not_tables(tmp_path):
    net, _ = converted(small_model(tmp_path, "d = Tanh(c)  y = Sigmoid(b)  z = Add(d, b)"))
    (path,) = net.export("tflite", tmp_path / "net.tflite")
    assert {"TANH", "LOGISTIC"} < set(operators_of(path))


def test_a_picture_is_nhwc_and_the_readme_says_so(tmp_path):
    net, _ = converted(small_model(tmp_path, "y = Relu(c)  z = Reshape(c, rows)"))
    net.export("tflite", tmp_path / "out")
    interpreter = Interpreter(str(tmp_path / "out/net.tflite"))
    ports = interpreter.get_input_details() + interpreter.get_output_details()
    shapes = {port["name"]: tuple(port["shape"]) for port in ports}
    assert shapes == {"x": (1, 10, 14, 3), "y": (1, 10, 14, 8), "z": (1, 8, 140)}
    readme = (tmp_path / "out/README.md").read_text("utf-8")
    assert "| `x` | input | 1x10x14x3 | NHWC" in readme and "| 1x8x140 | as in the source" in readme


def test_a_channels_last_source_keeps_its_shapes(tmp_path):
    graph = Graph()
    y = graph.conv(graph.input((1, 6, 7, 3), name="picture"), 3, 4)
    net, inputs = converted(engine.load(graph.save(tmp_path / "float.tflite", y)))
    assert_same_bytes(net, inputs, tmp_path / "net.tflite", channels_first=False)
    assert operators_of(tmp_path / "net.tflite") == ["CONV_2D"]


def test_uint8_weights_keep_their_zero_point(tmp_path):
    codes = np.random.default_rng(0).integers(0, 256, (4, 9))
    weights, bias = Coded((4, 9), "uint8", 0.01, 90, codes), np.arange(4)
    operands = [Coded((3, 9), "uint8", 0.02, 120), weights, Coded((4,), "int32", 2e-4, 0, bias)]
    result = Coded((3, 4), "uint8", 0.05, 100)
    path = write_operator(tmp_path / "old.tflite", "FULLY_CONNECTED", operands, result)
    net = engine.convert(engine.load(path), "int8")
    assert_same_bytes(net, {"t0": random_array(3, 9)}, tmp_path / "net.tflite")


def test_two_outputs_of_one_value_keep_both_names(tmp_path):
    graph = "(float[2,6] x) => (y, z) { y = Relu(x)  z = Flatten(y) }"
    net, inputs = converted(engine.load(write_onnx(tmp_path / "net.onnx", graph)))
    assert_same_bytes(net, inputs, tmp_path / "net.tflite")


def test_every_layer_that_does_not_fit_is_named_and_nothing_is_written(tmp_path):
    body = "[norm] d = LRN<size=3>(c)  e = Conv(d, square)"
    body += "[wide] y = MaxPool<kernel_shape=[2,2], dilations=[2,2]>(e)"
    net, _ = converted(small_model(tmp_path, body))
    with pytest.raises(engine.InputError, match=r"'norm': .*CPU.*'wide': "):
        net.export("tflite", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@needs_vela
@pytest.mark.slow
@pytest.mark.parametrize("body", BODIES)
def test_vela_takes_on_its_npu_what_the_target_file_does(body, tmp_path):
    model = small_model(tmp_path, BODIES[body])
    net, inputs = converted(model, "ethos-u55")
    doubted = any(each.severity == "warning" for each in engine.check(model, "ethos-u55"))
    if doubted or any(isinstance(part, CpuSegment) for part in net._compiled.network.segments):
        pytest.skip("the target doubts a layer, or leaves it to the CPU")
    assert_same_bytes(net, inputs, tmp_path / "net.tflite")
    assert compile_with_vela(VELA, tmp_path / "net.tflite").cpu_operators == 0


def check_trained(model, path):
    net, inputs = converted(model)
    assert_same_bytes(net, inputs, path, engine.Net.run, model.format in ("onnx", "caffe"))
    if VELA:
        assert compile_with_vela(VELA, path).cycles > 0


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("card", exported.zoo_classifiers(), ids=lambda card: card["name"])
def test_the_zoos_classifiers(card, tmp_path):
    model = exported.zoo_model(card)
    if any(layer.type == "LRN" for layer in model.layers.values()):
        pytest.skip("TFLite has no integer LRN")
    check_trained(model, tmp_path / "net.tflite")


@pytest.mark.slow
@pytest.mark.skipif(not RESNET_18, reason="set NPU_STUDIO_RESNET18 to a ResNet-18 in ONNX")
def test_resnet_18(tmp_path):
    check_trained(engine.load(RESNET_18), tmp_path / "net.tflite")


@needs_vela
@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("name", ["kws_dscnn_int8", "resnet8_int8", "vww_int8", "resnet20"])
def test_our_arena_is_no_larger_than_velas(name, tmp_path):
    (card,) = (card for card in exported.zoo_classifiers() if card["name"] == name)
    net, _ = converted(exported.zoo_model(card), "ethos-u55")
    theirs = compile_with_vela(VELA, *net.export("tflite", tmp_path / "net.tflite"))
    assert theirs.cpu_operators == 0 and net.profile().arena_bytes <= theirs.arena_bytes
