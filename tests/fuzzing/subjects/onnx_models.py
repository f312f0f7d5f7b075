"""ONNX models: trained ones, generated ones, and the standard's own cases of each operator."""

import importlib
import pkgutil
import warnings
from functools import cache

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case import node as standard

from tests.differential.onnx_networks import write_network
from tests.fuzzing.model_mutators import mutate_message, other_array
from tests.fuzzing.mutators import mutate_bytes, other_value
from tests.fuzzing.subjects._models import trained, use
from tests.onnx_files import random_array, write_onnx

# These take seconds to make their cases.
_SLOW = ("attention", "averagepool", "lppool", "maxpool", "resize", "stft", "linear_attention")
_OPERATORS = [m.name for m in pkgutil.iter_modules(standard.__path__) if m.name not in _SLOW]
_LARGEST_CASE = 4096  # elements of an input

_CODES = {"s": np.float32(0.1), "z": np.uint8(7), "w": np.ones((2, 2, 1, 1), np.uint8)}
_SPELLINGS = [  # graph, opset, weights, functions
    (
        """(float[N,2,5,5] x) => (y) {
            a = Conv<auto_pad="SAME_UPPER", strides=[2,2]>(x, w)
            b = Clip<min=0.0, max=4.0>(a)
            c = Upsample<mode="nearest">(b, scales)
            d = Pad<pads=[0,0,1,1,0,0,1,1], value=1.0>(c)
            e = AveragePool<kernel_shape=[3,3], pads=[1,1,0,0]>(d)
            f = Slice<starts=[1], ends=[4], axes=[2]>(e)
            y = Softmax<axis=1>(f) }""",
        9,
        {"w": random_array(2, 2, 3, 3), "scales": np.float32([1, 1, 2, 2])},
        "",
    ),
    (
        """(float[1,2,4,4] x) => (y) {
            a = QuantizeLinear(x, s, z)
            b = QLinearConv(a, s, z, w, s, z, s, z, bias)
            c = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(b)
            d = com.microsoft.QLinearAdd(c, s, z, c, s, z, s, z)
            e = com.microsoft.QLinearConcat<axis=1>(s, z, d, s, z, c, s, z)
            y = DequantizeLinear(e, s, z) }""",
        13,
        _CODES | {"bias": np.int32([1, 2])},
        "",
    ),
    (
        """(float[1,2,4,4] x) => (y) {
            a = QuantizeLinear(x, s, z)
            b = DequantizeLinear(a, s, z)
            real = DequantizeLinear<axis=0>(w, scales, zeros)
            c = Conv(b, real)
            d = QuantizeLinear(c, s, z)
            e = Pad(d, pads, z)
            y = DequantizeLinear(e, s, z) }""",
        13,
        _CODES
        | {"scales": np.float32([1, 2]), "zeros": np.uint8([0, 0]), "pads": np.int64([0, 1] * 4)},
        "",
    ),
    (
        """(float[N,3] x) => (y) {
            size = Size(x)
            single = Equal(size, three)
            a = If(single) <
                then_branch = t () => (float[1,3] p) { p = local.Twice<alpha=0.5>(x) },
                else_branch = e () => (float[N,3] q) { q = Neg(x) }>
            y = Scan(a, x) <num_scan_inputs=1,
                body = b (float[1,3] sum, float[3] row) => (float[1,3] r) { r = Add(sum, row) }> }
        """,
        16,
        {"three": np.int64(3)},
        """<domain: "local", opset_import: ["": 16]>
        Twice<alpha>(u) => (v) { h = Elu<alpha: float = @alpha>(u) v = Add(h, h) }""",
    ),
]
_networks = {}


def case(rng, folder):
    data, path = _whole_model(rng, folder), folder / "net.onnx"
    if (chance := rng.random()) < 0.15:
        data = mutate_bytes(rng, data)
    else:
        model = onnx.load_from_string(data)
        if chance > 0.6 or not _change_setting(rng, model.graph):
            mutate_message(rng, model)
        data = model.SerializeToString()
    path.write_bytes(data)
    use(rng, path)


def _change_setting(rng, graph):
    """An attribute, a small constant, or a size of an input. False if the graph has none."""
    constants = [tensor for tensor in graph.initializer if 0 < np.prod(tensor.dims) <= 16]
    attributes = [found for node in graph.node for found in node.attribute]
    sizes = [dim for value in graph.input for dim in value.type.tensor_type.shape.dim]
    if not (kinds := [kind for kind in (constants, attributes, attributes, sizes) if kind]):
        return False
    place = rng.choice(rng.choice(kinds))
    if isinstance(place, onnx.TensorProto):
        array = other_array(rng, numpy_helper.to_array(place))
        place.CopyFrom(numpy_helper.from_array(array, place.name))
    elif isinstance(place, onnx.AttributeProto):
        name, kind = place.name, place.type
        place.ClearField("name")
        place.ClearField("type")
        mutate_message(rng, place)
        place.name, place.type = name, kind
    else:
        place.dim_value = other_value(rng, place.dim_value)
    return True


def _whole_model(rng, folder):
    chance = rng.random()
    if chance < 0.03:
        return rng.choice(_trained()).read_bytes()
    if chance < 0.18:
        graph, opset, weights, functions = rng.choice(_SPELLINGS)
        domains = ["com.microsoft", "local"]
        return write_onnx(
            folder / "net.onnx", graph, opset, weights, domains, functions
        ).read_bytes()
    if chance < 0.6 and (cases := _standard_cases(rng.choice(_OPERATORS))):
        return rng.choice(cases)
    if (seed := rng.randrange(256)) not in _networks:
        _networks[seed] = write_network(folder, seed)[0].read_bytes()
    return _networks[seed]


@cache
def _trained():
    return trained("*.onnx")


@cache
def _standard_cases(module):
    """With every input but the first as a constant, as in real files."""
    name = f"{standard.__name__}.{module}"
    known = len(standard._NodeTestCases)  # importing a module adds its cases
    with warnings.catch_warnings(action="ignore"):
        importlib.import_module(name)
    models = []
    for found in standard._NodeTestCases[known:]:
        arrays, graph = found.data_sets[0][0], found.model.graph
        if len(graph.node) == 1 and all(map(_is_small, arrays)):
            names = [value.name for value in graph.input]
            graph.initializer.extend(map(numpy_helper.from_array, arrays[1:], names[1:]))
            models.append(found.model.SerializeToString())
    return models


def _is_small(array):
    is_array = isinstance(array, np.ndarray | np.generic)
    return is_array and array.dtype.kind in "biuf" and array.size <= _LARGEST_CASE
