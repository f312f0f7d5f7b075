"""A written tmfile, read back and simulated, gives the bytes of the network that it came from."""

import numpy as np
import pytest

import engine
from engine.errors import InputError
from engine.exporters.tmfile import tmfile_of
from engine.importers.tmfile import load_tmfile
from engine.importers.tmfile.reading import read_graph
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.simulate.functional import Simulator
from engine.targets.target import find_target
from tests.onnx_files import random_array, random_inputs, write_onnx
from tests.shared_data import SHARED, needs_shared

TARGET = find_target("nvdla-small", "tengine")
STEM = """
    a = Conv<pads=[1,1,1,1]>(x, first, bias)
    b = Relu(a)
    c = Conv(b, square, bias)
"""
TAIL = "f = Conv(e, square, bias)  g = Relu(f)  y = Conv(g, square)"
SHAPES = {
    "first": (8, 3, 3, 3),
    "square": (8, 8, 1, 1),
    "bias": (8,),
    "lone": (1, 8, 1, 1),
    "depthwise": (8, 1, 3, 3),
    "doubling": (16, 1, 3, 3),
    "halves": (8, 4, 1, 1),
    "wide": (8, 16, 1, 1),
    "dense": (8, 8),
    "whole": (8, 8 * 12 * 18),
}
CONSTANTS = {
    "large": np.float32(np.linspace(-90, 100, 8)),
    "twice": np.float32([1, 1, 2, 2]),
    "rows": np.int64([1, 8, -1]),
    "zero": np.float32(0),
    "one": np.float32(1),
    "parts": np.int64([3, 5]),
}
BODIES = {
    "residual": "d = Add(c, b)  e = Relu(d)  y = Conv<strides=[2,1], pads=[0,0,1,1]>(e, square)",
    "product and max": "d = Mul(c, b)  y = Max(d, b)",
    "shifted bias": "y = Conv(c, square, large)",
    "depthwise": "d = Conv<group=8, dilations=[2,1]>(c, depthwise)  y = Conv<group=8>(d, doubling)",
    "pools": "d = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(c)"
    "e = MaxPool<kernel_shape=[2,2], pads=[0,0,1,1]>(d)"
    "y = AveragePool<kernel_shape=[3,2], pads=[1,0,1,0], count_include_pad=1>(e)",
    "classifier": "d = GlobalAveragePool(c)  e = Flatten(d)  f = Gemm<transB=1>(e, dense, bias)"
    "g = Relu(f)  h = Gemm(g, dense)  y = Softmax(h)",
    "dense on a cube": "d = Flatten(c)  y = Gemm<transB=1>(d, whole)",
    "one channel": "d = Conv(c, lone)  y = Relu(d)",
    "large pool": "d = MaxPool<kernel_shape=[9,13], pads=[4,6,4,6]>(c)  h = Concat<axis=1>(d, b)"
    "e = Conv(h, wide)" + TAIL,
    "resize": 'e = Resize<coordinate_transformation_mode="asymmetric">(c, , twice)' + TAIL,
    "bilinear": 'y = Resize<mode="linear">(c, , twice)',
    "corners": 'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">'
    "(c, , twice)",
    "leaky": "e = LeakyRelu<alpha=0.1875>(c)" + TAIL,
    "clip": "e = Clip(c, zero, one)" + TAIL,
    "swish": "d = Sigmoid(c)  e = Mul(c, d)" + TAIL,
    "split": "d, h = Split<axis=1>(c, parts)  e = Concat<axis=1>(h, d)" + TAIL,
    "head": "d = Sigmoid(c)  e = Reshape(d, rows)  y = Transpose<perm=[0,2,1]>(e)",
}


def converted(folder, body, target=TARGET, weights=None):
    usual = {name: random_array(*shape, seed=len(name)) / 4 for name, shape in SHAPES.items()}
    graph = f"(float[1,3,12,18] x) => (y) {{ {STEM} {body} }}"
    path = write_onnx(folder / "net.onnx", graph, weights=usual | CONSTANTS | (weights or {}))
    model = engine.load(path)
    return model, convert_model(model, target, [random_inputs(model)], Recipe())


def write_tmfile(model, network, path):
    path.write_bytes(tmfile_of(model, network))


def both_results(model, network, path):
    write_tmfile(model, network, path)
    again = convert_model(load_tmfile(path, {}), TARGET, [], Recipe())
    assert (again.inputs, again.outputs) == (network.inputs, network.outputs)
    return [Simulator(each).run(random_inputs(model)) for each in (network, again)]


def assert_same_bytes(model, network, path):
    expected, actual = both_results(model, network, path)
    for name, wanted in expected.items():
        assert len(np.unique(wanted)) > 3
        np.testing.assert_array_equal(actual[name], wanted)


QUICK = ("residual", "shifted bias", "classifier", "one channel", "head")


@pytest.mark.parametrize(
    "body", [pytest.param(b, marks=() if b in QUICK else pytest.mark.slow) for b in BODIES]
)
def test_it_reads_back_to_the_same_bytes_and_passes_the_checker(body, tmp_path):
    path = tmp_path / "net.tmfile"
    assert_same_bytes(*converted(tmp_path, BODIES[body]), path)
    problems = engine.check(load_tmfile(path, {}), "nvdla-small", toolchain="tengine")
    assert [problem for problem in problems if problem.severity == "error"] == []


def test_a_convolution_on_the_cpu_gets_int8_weights(tmp_path):
    model, network = converted(tmp_path, "e = Conv<group=2>(c, halves)" + TAIL)
    expected, actual = (r["y"] for r in both_results(model, network, tmp_path / "net.tmfile"))
    assert np.abs(actual - expected).max() < 0.04 * np.abs(expected).max()


def test_the_file_is_clear_of_tengines_traps(tmp_path):
    body = "d = Add(c, b)  f = Conv(d, square)  g = Relu(f)  h = Conv(g, lone)  e = Sigmoid(h)"
    body += "y = LeakyRelu<alpha=0.25>(e)"
    write_tmfile(*converted(tmp_path, body), tmp_path / "net.tmfile")
    nodes = read_graph((tmp_path / "net.tmfile").read_bytes()).nodes
    types = [node.type for node in nodes]
    assert (types.count("Convolution"), types.count("ReLU"), types.count("PReLU")) == (4, 2, 1)
    for node in nodes:
        if node.type == "Convolution":
            _, weights, bias = node.inputs
            assert node.parameters["activation"] == -1
            assert len(weights.scales) == len(bias.scales) == weights.shape[0] > 1
        elif node.type == "ReLU":
            assert node.parameters["negative_slope"] == 0
            assert node.inputs[0].scales == node.outputs[0].scales
        elif node.type == "PReLU":
            assert 0.25 < node.inputs[1].data.min() <= node.inputs[1].data.max() < 0.251
        elif node.type == "Eltwise":
            assert node.inputs[0].scales == node.inputs[1].scales


def test_every_layer_that_does_not_fit_is_named_and_nothing_is_written(tmp_path):
    body = "[curve] d = Tanh(c)  [wave] h = Sin(d)  [ratio] e = Div(h, d)" + TAIL
    with pytest.raises(InputError, match=r"'curve': .*Tanh; 'wave': .*Sin; 'ratio': .*NPU"):
        write_tmfile(*converted(tmp_path, body), tmp_path / "net.tmfile")
    assert not (tmp_path / "net.tmfile").exists()


def test_a_result_of_unknown_range_is_named(tmp_path):
    model, network = converted(tmp_path, "d = Sigmoid(c)  [alone] y = Conv(d, square)")
    with pytest.raises(InputError, match=r"'alone': .*no range is known for 'y'"):
        write_tmfile(model, network, tmp_path / "net.tmfile")


@pytest.mark.parametrize("target", ["int8", "nvdla-small"])
def test_a_network_for_another_toolchain_is_refused(target, tmp_path):
    model, network = converted(tmp_path, BODIES["residual"], find_target(target))
    with pytest.raises(InputError, match="with the tengine toolchain"):
        write_tmfile(model, network, tmp_path / "net.tmfile")


@pytest.mark.parametrize("size", [0, 1e-6])
def test_a_faint_filter_is_raised_so_that_the_board_keeps_the_biases(size, tmp_path, caplog):
    faint = random_array(8, 8, 1, 1) * np.float32([size, *[1] * 7]).reshape(-1, 1, 1, 1)
    model, network = converted(tmp_path, "[f] y = Conv(c, dense, bias)", weights={"dense": faint})
    assert "f: raised 1 faint filter" in caplog.text
    assert_same_bytes(model, network, tmp_path / "net.tmfile")
    assert "divide by zero" not in caplog.text
    inputs = random_inputs(model)
    exact, coded = model.run(inputs)["y"], Simulator(network).run(inputs)["y"]
    assert np.abs((coded - exact).mean((0, 2, 3))).max() < 0.02 * np.abs(exact).max()


def test_weights_that_the_back_end_spoils_get_a_warning(tmp_path, caplog):
    faint = random_array(8, 8, 1, 1) * np.float32(1e-6)
    model, network = converted(tmp_path, "[faint] y = Conv(c, dense)", weights={"dense": faint})
    write_tmfile(model, network, tmp_path / "net.tmfile")
    assert "zeroes weights below 0.0001, which are in faint" in caplog.text
    assert "empty filter, as there is in faint" in caplog.text


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        [
            "compiled/resnet18_cifar10/deploy.prototxt",
            "compiled/resnet18_cifar10/resnet-18.caffemodel",
        ],
        ["compiled/lenet/lenet.prototxt", "compiled/lenet/lenet.caffemodel"],
        ["tmfile/resnet18-cifar10-nosoftmax_int8.tmfile"],
    ],
    ids=lambda files: files[0],
)
def test_trained_networks(files, tmp_path):
    model = engine.load(*(SHARED / "corpus/nvdla" / name for name in files))
    network = convert_model(model, TARGET, [random_inputs(model)], Recipe())
    assert_same_bytes(model, network, tmp_path / "net.tmfile")
