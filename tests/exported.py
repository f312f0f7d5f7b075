"""Small networks with every kind of layer, and running their exports in the real consumers."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import engine
from engine.net.coding import Linear
from engine.net.network import CpuSegment
from engine.simulate import specification
from engine.simulate.functional import cpu_step
from tests.onnx_files import random_array, random_inputs, write_onnx
from tests.shared_data import SHARED, zoo

VELA = shutil.which("vela") or shutil.which("vela", path=Path(sys.executable).parent)
needs_vela = pytest.mark.skipif(not VELA, reason="Arm's Vela is absent: pip install ethos-u-vela")

_SHAPES = {
    "first": (8, 3, 3, 3),
    "square": (8, 8, 1, 1),
    "bias": (8,),
    "channels": (8, 1, 1),
    "columns": (14,),
    "depthwise": (8, 1, 3, 3),
    "doubling": (16, 1, 3, 2),
    "halves": (8, 4, 3, 3),
    "up": (8, 6, 4, 4),
    "line": (5, 8, 3),
    "dense": (8, 8),
    "whole": (5, 8 * 10 * 14),
    "right": (14, 6),
    "left": (6, 10),
}
_CONSTANTS = {
    "twice": np.float32([1, 1, 2, 2]),
    "thrice": np.float32([1, 1, 3, 1.5]),
    "rows": np.int64([1, 8, -1]),
    "split": np.int64([1, 2, 4, 10, 14]),
    "joined": np.int64([1, 8, 10, 14]),
    "low": np.float32(-0.7),
    "high": np.float32(1.3),
    "zero": np.float32(0),
    "six": np.float32(6),
    "pads": np.int64([0, 0, 1, 2, 0, 3, 0, 1]),
    "parts": np.int64([3, 5]),
    "starts": np.int64([1, 2]),
    "ends": np.int64([9, 13]),
    "axes": np.int64([2, 3]),
    "steps": np.int64([2, 3]),
    "back": np.int64([-1, -2]),
    "past": np.int64([-99, -99]),
    "pick": np.int64(2),
    "spreads": np.linspace(0.5, 2, 8, dtype=np.float32),
}
# Each goes on from `b`, a rectified convolution of 8 x 10 x 14, and `c`, a convolution of that.
BODIES = {
    "residual": "d = Add(c, b)  e = Relu(d)  y = Conv<strides=[2,2], pads=[1,1,1,1], group=2>"
    "(e, halves)",
    "depthwise": "d = Conv<group=8, dilations=[2,1], pads=[2,1,2,1]>(c, depthwise)"
    "e = Clip(d, zero, six)  y = Conv<group=8, strides=[2,1], pads=[0,0,1,1]>(e, doubling)",
    "deconvolution": "d = ConvTranspose<strides=[2,2], pads=[1,1,1,1]>(c, up)  y = Relu(d)",
    "odd deconvolution": "y = ConvTranspose<strides=[2,3], group=2, pads=[0,1,0,0], "
    "output_padding=[1,2]>(c, halves)",
    "sequence": "d = Reshape(c, rows)  y = Conv<pads=[1,1], strides=[2]>(d, line)",
    "max pools": "d = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(c)"
    "y = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(d)",
    "counted pads": "y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1], count_include_pad=1>(b)",
    "uncounted pads": "y = AveragePool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(b)",
    "classifier": "d = GlobalAveragePool(b)  e = Flatten(d)  f = Gemm<transB=1>(e, dense, bias)"
    "y = Softmax(f)",
    "dense on a cube": "d = Flatten(c)  y = Gemm<transB=1>(d, whole)",
    "softmax of channels": "y = Softmax<axis=1>(c)",
    "argmax": "y = ArgMax<axis=1, keepdims=0>(c)",
    "gate": "d = GlobalAveragePool(b)  e = Sigmoid(d)  f = Mul(e, c)  y = Sub(f, b)",
    "constants": "d = Add(c, columns)  e = Mul(d, columns)  y = Max(e, columns)",
    "extremes": "d = Max(c, b)  y = Min(d, c)",
    "batch norm": "d = Add(c, b)  y = BatchNormalization(d, spreads, bias, bias, spreads)",
    "clips": "d = Clip(c, low, high)  e = Add(c, d)  y = Relu(c)  z = Clip(e, low, high)",
    "leaky": "y = LeakyRelu<alpha=0.1>(c)",
    "prelu": "y = PRelu(c, channels)",
    "curves": "d = Tanh(c)  e = HardSwish(c)  y = Concat<axis=1>(d, e)",
    "tables": "d = Sigmoid(c)  y = Mul(c, d)  z = Elu(c)",
    "products": "d = MatMul(c, right)  e = MatMul(left, d)  y = MatMul(e, e)",
    "shuffle": "d = Reshape(c, split)  e = Transpose<perm=[0,2,1,3,4]>(d)  f = Reshape(e, joined)"
    "y = Conv(f, square)",
    "split": "d, e = Split<axis=1>(c, parts)  y = Concat<axis=1>(e, b, d)",
    "slices": "y = Slice(c, starts, ends, axes, steps)  z = Slice(c, back, past, axes, back)",
    "pads": 'y = Pad(c, pads, high)  z = Pad<mode="edge">(c, pads)',
    "gather": "y = Gather<axis=1>(c, pick)",
    "nearest": "y = Resize(c, , twice)  z = Resize(c, , thrice)",
    "bilinear": 'y = Resize<mode="linear">(c, , twice)',
    "blocks": "d = DepthToSpace<blocksize=2>(c)  y = SpaceToDepth<blocksize=2>(d)",
    "head": "d = Sigmoid(c)  e = Reshape(d, rows)  y = Transpose<perm=[0,2,1]>(e)",
}


def small_model(folder, body):
    weights = {name: random_array(*shape, seed=len(name)) / 4 for name, shape in _SHAPES.items()}
    stem = "a = Conv<pads=[1,1,1,1]>(x, first, bias)  b = Relu(a)  c = Conv(b, square, bias)"
    outputs = "y, z" if " z = " in body else "y"
    graph = f"(float[1,3,10,14] x) => ({outputs}) {{ {stem} {body} }}"
    return engine.load(write_onnx(folder / "net.onnx", graph, 14, weights | _CONSTANTS))


def converted(model, target="int8", **settings):
    """The network, and the sample that it was calibrated on."""
    inputs = random_inputs(model)
    return engine.convert(model, target, [inputs], **settings), inputs


def specified(net, inputs):
    """What the network gives, with no kernel to compile."""
    network = net._compiled.network
    values = specified_tensors(network, inputs)
    return {tensor.name: values[tensor] for tensor in network.outputs}


def specified_tensors(network, inputs):
    values = {tensor: inputs[tensor.name] for tensor in network.inputs}
    for segment in network.segments:
        if isinstance(segment, CpuSegment):
            results = cpu_step(segment).compute([values[t] for t in segment.inputs], 1)
            values.update(zip(segment.outputs, results, strict=True))
            continue
        for layer in segment.layers:
            values[layer.output] = specification.compute(layer, [values[t] for t in layer.inputs])
    return values


def run_tflite(path, inputs, channels_first=True):
    """Real values by name, from LiteRT's reference kernels. Four axes are NHWC in the file."""
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    assert all(np.dtype(t["dtype"]).kind in "iu" for t in interpreter.get_tensor_details())
    for port in interpreter.get_input_details():
        values = inputs[port["name"]]
        values = values.transpose(0, 2, 3, 1) if channels_first and values.ndim == 4 else values
        interpreter.set_tensor(port["index"], _coding(port).encode(values))
    interpreter.invoke()
    outputs = {}
    for port in interpreter.get_output_details():
        codes = interpreter.get_tensor(port["index"])
        outputs[port["name"]] = _coding(port).decode(codes) if port["quantization"][0] else codes
    return outputs


def _coding(port):
    return Linear(*port["quantization"], np.dtype(port["dtype"]).name)


def run_onnx(path, inputs):
    """With ONNX Runtime's usual optimizations, which turn QDQ into integer kernels."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def zoo_classifiers():
    listing = SHARED / "zoo" / "CLASSIFIERS.md"
    names = re.findall(r"`\w+/(\w+)`", listing.read_text("utf-8")) if listing.exists() else []
    return [card for card in zoo("caffe", "onnx", "tensorflow", "tflite") if card["name"] in names]


def zoo_model(card):
    files = {role: card["folder"] / name for role, name in card["files"].items()}
    shapes = {given["name"]: given["shape"] for given in card["inputs"]}
    return engine.load(files["model"], files.get("weights"), shapes)
