"""Models from ONNX Runtime's own quantizer, against ONNX Runtime on the quantized file."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

import engine
from engine.net import layers
from engine.net.coding import Linear
from engine.net.network import CpuLayer
from tests.onnx_files import assert_matches_original, random_array, run_original, write_onnx
from tests.quantized import load_graph, network_of, noise
from tests.tflite_codes import by_specification

GRAPH = """(float[1,3,9,8] x) => (float[1,5] y, float[1,5] p) {
    c = Conv<pads=[1,1,1,1]>(x, w, b)
    r = Relu(c)
    padded = Pad(r, pads)
    m = MaxPool<kernel_shape=[2,2], strides=[2,2]>(padded)
    d = Conv<group=4>(m, each)
    leaky = LeakyRelu<alpha=0.2>(d)
    gate = Sigmoid(d)
    gated = Mul(m, gate)
    sum = Add(gated, leaky)
    both = Concat<axis=1>(sum, m)
    smooth = AveragePool<kernel_shape=[2,2]>(both)
    mean = GlobalAveragePool(smooth)
    flat = Reshape(mean, row)
    hidden = Gemm<transB=1>(flat, dense, offset)
    y = MatMul(hidden, matrix)
    p = Softmax(y)
}"""
SHAPES = {"w": (4, 3, 3, 3), "b": (4,), "each": (4, 1, 1, 1)}
SHAPES |= {"dense": (6, 8), "offset": (6,), "matrix": (6, 5)}


class Reader(quantization.CalibrationDataReader):
    def __init__(self):
        self.samples = iter({"x": random_array(1, 3, 9, 8, seed=seed)} for seed in range(8))

    def get_next(self):
        return next(self.samples, None)


def quantized_file(folder, form, codes, per_channel, **options):
    weights = {n: random_array(*s, seed=k) / 3 for k, (n, s) in enumerate(SHAPES.items())}
    weights |= {"pads": np.int64([0, 0, 1, 0, 0, 0, 0, 2]), "row": np.int64([1, 8])}
    quantization.quantize_static(
        write_onnx(folder / "float.onnx", GRAPH, 13, weights),
        folder / "quantized.onnx",
        Reader(),
        quantization.QuantFormat[form],
        per_channel=per_channel,
        reduce_range=True,  # so that no processor saturates in ONNX Runtime's integer kernels
        activation_type=quantization.QuantType[codes],
        extra_options=options,
    )
    return folder / "quantized.onnx"


@pytest.mark.parametrize(
    ("form", "codes", "per_channel", "options"),
    [
        ("QDQ", "QInt8", True, {}),
        ("QDQ", "QUInt8", False, {"DedicatedQDQPair": True, "AddQDQPairToWeight": True}),
        ("QOperator", "QUInt8", True, {}),
    ],
)
def test_a_quantized_file_needs_no_samples(tmp_path, caplog, form, codes, per_channel, options):
    path = quantized_file(tmp_path, form, codes, per_channel, **options)
    model = engine.load(path)
    assert not any(node.op_type.startswith(("QLinear", "QGemm")) for node in model.graph)
    inputs = {"x": random_array(1, 3, 9, 8, seed=3)}
    assert_matches_original(model, 1e-4, inputs)

    network = network_of(model, [])
    assert "requantized" not in caplog.text
    assert not [layer.name for layer in network.layers() if isinstance(layer, CpuLayer)]
    stored = [onnx.numpy_helper.to_array(t) for t in onnx.load(path).graph.initializer]
    first = next(layer for layer in network.layers() if isinstance(layer, layers.Convolution))
    if "AddQDQPairToWeight" not in options:
        assert any(np.array_equal(first.weights.codes, array) for array in stored)
    step = model.stated["y"].scales.item()
    expected, actual = run_original(path, inputs), by_specification(network, inputs)
    np.testing.assert_allclose(actual["y"], expected["y"], atol=2.01 * step)


def test_codes_at_the_ends_stay_codes(tmp_path):
    graph = """(uint8[1,2,3,3] x) => (y) {
        t = Transpose<perm=[0,1,3,2]>(x)  y = QLinearConv(t, s, z, w, ws, wz, ys, z) }"""
    weights = {"s": np.float32(0.02), "z": np.uint8(120), "ys": np.float32(0.0337)}
    weights |= {"w": np.uint8([[[[3]], [[250]]]]), "ws": np.float32(0.01), "wz": np.uint8(100)}
    model = load_graph(tmp_path, graph, weights, opset=13)
    inputs = {"x": np.random.default_rng(0).integers(0, 256, (1, 2, 3, 3), np.uint8)}
    assert_matches_original(model, 0, inputs)
    network = network_of(model, [])
    assert network.inputs[0].coding.dtype == network.outputs[0].coding.dtype == "uint8"
    (layer,) = (layer for layer in network.layers() if isinstance(layer, layers.Convolution))
    assert layer.weights.codes.ravel().tolist() == [-97, 150]
    assert layer.output.coding == Linear(float(weights["ys"]), 120, "uint8")


@pytest.mark.parametrize(
    "body",
    [
        "r = com.microsoft.QLinearWhere(mask, q, s, z, codes, t, z, t, z)",
        "r = com.microsoft.QLinearSoftmax<axis=1, opset=11>(q, s, z, fine, lowest)",
        "r = com.microsoft.QLinearAdd(q, s, z, codes, t, z, t)",
        "a, b = Split<axis=2>(q)  r = com.microsoft.QLinearConcat<axis=1>(t, z, a, s, z, b, s, z)",
    ],
)
def test_contributed_operators(tmp_path, body):
    graph = f"""(float[1,3,4] x) => (y) {{
        q = QuantizeLinear(x, s, z)  {body}  y = DequantizeLinear(r, t, z) }}"""
    weights = {"s": np.float32(0.021), "t": np.float32(0.0337), "fine": np.float32(1 / 256)}
    weights |= {"z": np.uint8(120), "lowest": np.uint8(0), "codes": np.uint8([[[3], [99], [250]]])}
    weights["mask"] = np.array([[[True, False, False, True]]])
    model = engine.load(write_onnx(tmp_path / "m.onnx", graph, 13, weights, ["com.microsoft"]))
    assert not any(node.domain for node in model.graph)
    assert_matches_original(model)


def test_sixteen_bits_are_kept_in_that_precision(tmp_path):
    graph = """(float[1,4] x) => (y) {
        q = QuantizeLinear(x, s, z)  a = DequantizeLinear(q, s, z)  w = DequantizeLinear(codes, t)
        b = MatMul(a, w)  r = QuantizeLinear(b, t, z)  y = DequantizeLinear(r, t, z) }"""
    weights = {"s": np.float32(2**-12), "t": np.float32(2**-9), "z": np.int16(0)}
    model = load_graph(tmp_path, graph, weights | {"codes": np.int8([[1], [-5], [70], [9]])}, 21)
    (dense,) = (x for x in network_of(model, [], bits=16).layers() if isinstance(x, layers.Dense))
    assert dense.inputs[0].coding == Linear(2**-12, 0, "int16")
    assert dense.output.coding == Linear(2**-9, 0, "int16")
    assert dense.weights.codes.tolist() == [[1, -5, 70, 9]]


def clipped_model(folder, limit):
    graph = """(float[1,2,4,4] x) => (y) {
        a = Clip(x, minus, one)  c = Conv(a, w)  r = Relu(c)  y = Clip(r, zero, limit) }"""
    limits = {"minus": -1, "one": 1, "zero": 0, "limit": limit}
    weights = {name: np.float32(value) for name, value in limits.items()}
    return load_graph(folder, graph, weights | {"w": random_array(3, 2, 1, 1)})


def test_ranges_from_training_are_tidls_scales(tmp_path):
    network = network_of(clipped_model(tmp_path, 4), [], "tda4vm", scheme="power_of_two")
    (layer,) = (layer for layer in network.layers() if isinstance(layer, layers.Convolution))
    assert layer.inputs[0].coding == Linear(1 / 128, 0, "int8")
    assert layer.output.coding == Linear(4 / 256, 0, "uint8")


def test_relu6_is_no_stated_range(tmp_path):
    model = clipped_model(tmp_path, 6)
    assert not model.stated
    assert network_of(model, noise(model, 1))
