"""Files whose checksum is right, and whose content a kernel could not survive."""

import numpy as np
import onnx
import pytest
from msgspec.structs import replace

import engine
from engine.net.validation.layers import check_layer
from tests import random_layers
from tests.compiled_samples import FOLDER, file_of, records_in, tree_of


def array(change):
    def changed(packed):
        dtype, shape, data = packed
        result = change(np.frombuffer(data, dtype).reshape(shape))
        return [result.dtype.name, result.shape, result.tobytes()]

    return changed


def embedded(change):
    def changed(data):
        change((model := onnx.load_from_string(data)).graph)
        return model.SerializeToString()

    return changed


def with_outside_weights(graph, inside_a_branch=False):
    tensor = onnx.TensorProto(name="w", data_type=1, dims=[1], data_location="EXTERNAL")
    tensor.external_data.add(key="location", value="weights.bin")
    if inside_a_branch:
        graph = graph.node[0].attribute.add(name="body", type="GRAPH").g
    graph.initializer.append(tensor)


def to(value):
    return lambda _: value


def region(**fields):
    return lambda old: old | fields


# The sample, the first record of a type, its field, the change, and what the error says.
CASES = [
    ("int8_chip", "Window", "stride", to([0, 1]), "Expected `int` >= 1"),
    ("int8_chip", "Window", "pads", to([9, 1, 1, 1]), "'a'.*shape of its output"),
    ("int8_chip", "Window", "pads", to([2**30, 1, -(2**30), 1]), "padded input is larger"),
    ("int8_chip", "Convolution", "groups", to(2), "groups do not divide"),
    ("int8_chip", "Linear", "scale", to(0.0), "scale is out of range"),
    ("int8_chip", "Linear", "dtype", to("(9999,9999)f8"), "codes cannot be of type"),
    ("int8_chip", "Rescale", "shift_up", array(lambda a: a + 64), "shifts must lie between"),
    ("int8_chip", "Rescale", "multiplier", array(lambda a: a[:2]), "shape of its multipliers"),
    ("int8_chip", "Lookup", "table", array(lambda a: a[:255]), "shape of its table"),
    ("int8_chip", "Lookup", "table", to(["object", [1], bytes(8)]), "Invalid enum value 'object'"),
    ("int8_chip", "Blend", "second", array(lambda a: a + 1), "positions must lie between"),
    ("int8_chip", "Gather", "indices", lambda each: each[1:], "one entry for each axis"),
    ("int8_chip", "Slice", "starts", to([0, 0, 3, 0]), "reaches outside its input"),
    ("int8_chip", "Pad", "before", to([0, 0, 3, 0]), "does not lie inside its output"),
    ("int8_chip", "Concat", "axis", to(2), "cannot join"),
    ("int8_chip", "Recurrent", "cell", to("gru"), "shape of its input"),
    ("int8_chip", "IntegerSoftmax", "exponentials", array(lambda a: a[:9]), "its exponentials"),
    ("int8_chip", "NpuSegment", "layers", lambda each: [each[0], *each], "made twice|constants"),
    ("tidl_tuned", "NpuSegment", "layers", lambda each: each[::-1], "nothing gives"),
    ("tidl_tuned", "Tensor", "shape", to([1, 3, 2**20, 2**20]), "larger than the limit"),
    ("tidl_tuned", "Constant", "codes", array(lambda a: a[:, 1:]), "shape of its weights"),
    ("tidl_tuned", "Convolution", "bias", array(np.float32), "type of its bias"),
    ("tidl_tuned", "Convolution", "kind", to("dequantize"), "does not dequantize"),
    ("tidl_tuned", "Hardware", "local_bytes", to(2**31 - 1), "local_bytes"),
    ("tidl_tuned", "Preprocessing", "mean", array(lambda a: a.repeat(2, 0)), "does not fit"),
    ("nvdla_registers", "Table", "entries", array(lambda a: a[:1]), "shape of a table"),
    ("nvdla_registers", "Operand", "values", array(lambda a: a[:2]), "operand of SDP"),
    ("nnie_chip", "Logarithmic", "offset", to(10**6), "offset is out of range"),
    ("nnie_chip", "Head", "rows", to(4), "not of its box form"),
    ("int8_chip", "CpuSegment", "onnx", embedded(with_outside_weights), "in another file"),
    (
        "int8_chip",
        "Function",
        "onnx",
        embedded(lambda graph: with_outside_weights(graph, inside_a_branch=True)),
        "in another file",
    ),
    ("int8_chip", "CpuSegment", "onnx", lambda data: data[:-3], "ONNX is damaged"),
    ("int8_chip", "Function", "onnx", embedded(lambda g: g.node[0].input.pop()), "malformed"),
    ("int8_host", "CpuSegment", "onnx", lambda d: d.replace(b"ROIP", b"XYZP"), "no built-in"),
    ("int8_host", "CpuSegment", "onnx", lambda d: d.replace(b"built_in", b"built_on"), "malformed"),
    ("int8_chip", "Buffer", "offset", to(2**30), "overruns the"),
    ("int8_chip", "Program", "arena_bytes", to(2**30), "larger than its buffers need"),
    ("int8_chip", "Program", "image", lambda data: data[:-1], "overruns the constants"),
    ("int8_chip", "Program", "instructions", lambda each: each[1:], "that the host lacks"),
    ("int8_chip", "Program", "instructions", lambda each: each[:-1], "never runs it"),
    ("int8_chip", "PackedWeights", "channel", to(1), "leave a gap"),
    ("int8_chip", "Copy", "destination", region(offset=10**6), "out of the bounds of buffer"),
    ("int8_chip", "Copy", "destination", region(strides=[-1]), "Expected `int` >= 0"),
    ("int8_chip", "Copy", "destination", region(shape=[2**30], strides=[0]), "out of the bounds"),
    ("int8_chip", "Copy", "destination", region(shape=[1]), "regions that differ"),
    ("int8_chip", "Compute", "row", to(6), "instruction \\d+: it writes outside"),
    ("int8_chip", "Compute", "source_row", to(1), "not what its window reads"),
    ("int8_chip", "Compute", "weights", to(None), "lacks its weights"),
    ("int8_chip", "Call", "layer", to(999), "names no layer"),
    ("nnie_chip", "Expand", "destination", region(shape=[8]), "weights of another size"),
]


@pytest.mark.parametrize(
    ("sample", "record", "field", "change", "cause"),
    CASES,
    ids=[f"{record}.{field}" for _, record, field, *_ in CASES],
)
def test_a_file_is_refused_as_it_is_opened(tmp_path, sample, record, field, change, cause):
    tree = tree_of((FOLDER / "v1" / f"{sample}.npu").read_bytes())
    first = next(each for each in records_in(tree) if each["type"] == record)
    first[field] = change(first[field])
    (tmp_path / "net.npu").write_bytes(file_of(tree))
    with pytest.raises(engine.InputError, match=cause) as refusal:
        engine.read(tmp_path / "net.npu")
    assert refusal.value.file == tmp_path / "net.npu"


@pytest.mark.parametrize("kind", random_layers.KINDS)
def test_the_layers_that_kernels_are_tested_on_are_valid_but_not_with_another_output(kind):
    for numbers in random_layers.NUMBERS:
        check_layer(layer := random_layers.random_layer(kind, numbers, 0))
        if kind != "function":  # whose result is known only when it runs
            with pytest.raises(engine.InputError):
                check_layer(replace(layer, output=replace(layer.output, shape=(9999, 7))))
