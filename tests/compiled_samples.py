"""The stored samples of the compiled format, and the schema that they were written in.

`python -m tests.compiled_samples` writes those of the present VERSION. It is for a new version:
the files of a released one never change. Expected outputs come from the NumPy specification.
"""

import tempfile
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
from msgspec import inspect
from msgspec.structs import replace

import engine
from engine.compiler import compile_network
from engine.events import quietly
from engine.net import layers
from engine.net.compiled_file import (
    HEADER_BYTES,
    VERSION,
    Compiled,
    Content,
    StoredArray,
    with_header,
    write_compiled,
)
from engine.net.nvdla.integers import Converter
from engine.net.nvdla.sdp import Alu, ElementUnit, Multiplier, Sdp, Unit
from engine.net.nvdla.tables import Slope, Table, TablePair
from engine.net.nvdla.windows import Cdp, Conv, Pdp
from engine.pipeline.converting import compile_model
from engine.pipeline.loading import load_model
from engine.project import open_job
from tests import nvdla_layers
from tests.caffe_files import input_layer, layer, write_caffe
from tests.exported import specified
from tests.onnx_files import random_array, write_onnx

FOLDER = Path(__file__).parent / "engine" / "net" / "samples"

# What ONNX Runtime computes in these is exact, so their outputs are the same on every machine.
_STEM = "a = Conv<pads=[1,1,1,1]>(x, first, bias)  b = Relu(a)"
_EVERY_LAYER = f"""(float[1,3,6,6] x) => (y, best, steps) {{ {_STEM}
    c = Conv<group=4, pads=[1,1,1,1]>(b, depthwise)  d = PRelu(c, channels)  e = Add(d, b)
    f = Hardmax<axis=1>(e)  g = Sigmoid(e)  h = Concat<axis=1>(f, g)
    i = MaxPool<kernel_shape=[2,2], strides=[2,2]>(h)  j = Resize<mode="linear">(i, , twice)
    k = Slice(j, starts, ends, axes)  l = Pad(k, pads)  m = Gather<axis=1>(l, picks)
    n = Transpose<perm=[0,1,3,2]>(m)  o = MatMul(m, n)  p = Mul(o, columns)
    best = ArgMax<axis=1>(p)  q = Reshape(p, sequence)
    steps = LSTM<hidden_size=2>(q, inward, around)
    r = GlobalAveragePool(p)  s = Flatten(r)  t = Gemm<transB=1>(s, dense)  y = Softmax(t) }}"""
_UPSCALER = f"""(float[1,3,6,6] x) => (y) {{ {_STEM}
    c = Conv<group=4, pads=[1,1,1,1]>(b, depthwise)  d = Relu(c)
    y = ConvTranspose<strides=[2,2]>(d, up) }}"""
_DETECTOR = f"""(float[1,3,6,6] x) => (y, z, steps) {{ {_STEM}
    c = AveragePool<kernel_shape=[2,2], strides=[2,2]>(b)  y = Conv(c, head)
    d = Flatten(c)  z = Gemm<transB=1>(d, wide)
    e = Reshape(c, short)  steps = LSTM<hidden_size=2>(e, inward, around) }}"""
_RESIDUAL = f"""(float[1,3,6,6] x) => (y) {{ {_STEM}
    c = Conv<group=4, pads=[1,1,1,1]>(b, depthwise)  d = Add(c, b)
    e = MaxPool<kernel_shape=[2,2], strides=[2,2]>(d)  f = GlobalAveragePool(e)
    g = Flatten(f)  y = Gemm<transB=1>(g, dense) }}"""
_SHAPES = {
    "first": (4, 3, 3, 3), "bias": (4,), "depthwise": (4, 1, 3, 3), "channels": (4, 1, 1),
    "columns": (6,), "inward": (1, 8, 6), "around": (1, 8, 2), "dense": (3, 4),
    "up": (4, 3, 2, 2), "head": (7, 4, 1, 1), "wide": (8, 36),
}  # fmt: skip
_NUMBERS = {
    "starts": [1], "ends": [5], "axes": [2], "pads": [0, 0, 1, 0, 0, 0, 1, 0],
    "picks": [7, 0, 5, 2], "sequence": [4, 6, 6], "short": [6, 1, 6],
}  # fmt: skip


def tree_of(data):
    """A file's content as plain dicts and lists."""
    return msgspec.msgpack.decode(data[HEADER_BYTES:])


def file_of(tree):
    """With a checksum that is right."""
    return with_header(msgspec.msgpack.encode(tree))


def records_in(tree):
    if isinstance(tree, dict) and "type" in tree:
        yield tree
    if isinstance(tree, dict | list):
        for part in tree.values() if isinstance(tree, dict) else tree:
            yield from records_in(part)


def schema_text():
    """Every record that a file can hold, with its fields' types and defaults. Ranges may widen."""
    records = {}

    def spelled(kind):
        match kind:
            case inspect.StructType():
                if (name := kind.tag or kind.cls.__name__) not in records:
                    records[name] = []
                    records[name] += [f"  {f.encode_name}: {stated(f)}" for f in kind.fields]
                return name
            case inspect.UnionType():
                return " | ".join(sorted(map(spelled, kind.types)))
            case inspect.LiteralType():
                return " | ".join(sorted(map(repr, kind.values)))
            case inspect.TupleType():
                return f"[{', '.join(map(spelled, kind.item_types))}]"
            case inspect.CollectionType():
                return f"[{spelled(kind.item_type)}, ...]"
            case inspect.DictType():
                return f"{{{spelled(kind.key_type)}: {spelled(kind.value_type)}}}"
            case inspect.CustomType(cls=np.ndarray):
                return spelled(inspect.type_info(StoredArray))
        return type(kind).__name__.removesuffix("Type").lower()

    def stated(field):
        if field.required:
            return spelled(field.type)
        default = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
        return f"{spelled(field.type)} = {msgspec.to_builtins(default)}"

    spelled(inspect.type_info(Content))
    return "".join(f"{line}\n" for name in sorted(records) for line in (name, *records[name]))


def _values(name, shape, seed):
    values = random_array(*shape, seed=seed)
    return values % 0.4 if name == "rois" else values


def _converted(folder, model, target, mode, hardware=None, **settings):
    shapes = engine.load(model).inputs
    feeds = {}
    for seed, (name, shape) in enumerate(shapes.items()):
        np.save(folder / f"{name}.npy", _values(name, (12 * shape[0], *shape[1:]), seed))
        feeds[f"inputs.{name}.calibration"] = str(folder / f"{name}.npy")
    job = open_job(model, None, {"target": target, **feeds, **settings})
    compiled = compile_model(job, load_model(job))
    small = replace(compiled.hardware, **hardware or {})
    program = compile_network(compiled.network, small) if mode == "chip" else None
    return replace(compiled, hardware=small, program=program)


def _onnx(folder, graph):
    weights = {name: random_array(*shape, seed=len(name)) / 2 for name, shape in _SHAPES.items()}
    weights["depthwise"] *= np.float32([0.02, 0.2, 1, 3]).reshape(4, 1, 1, 1)  # for tuning to mend
    weights |= {name: np.int64(numbers) for name, numbers in _NUMBERS.items()}
    return write_onnx(folder / "net.onnx", graph, 14, weights | {"twice": np.float32([1, 1, 2, 2])})


def _host_operator(folder):
    text = input_layer((1, 2, 6, 6)) + input_layer((3, 5), "rois")
    text += layer("ReLU", "active", ["data"])
    fields = "roi_pooling_param { pooled_h: 2 pooled_w: 2 spatial_scale: 12 }"
    return write_caffe(folder, text + layer("ROIPooling", "y", ["active", "rois"], fields))[0]


def _registers():
    """What NVDLA can be told, and no conversion asks for."""
    ramp = np.linspace(-90, 120, 257).astype(np.int16)
    tables = TablePair(
        Table(ramp[::4], "exp", 0, 2**20, 1, Slope(1, 2)), Table(ramp, "linear", -256, 256, 1)
    )
    operand, source = nvdla_layers.operand, nvdla_layers.codes("x", (1, 3, 4, 4))
    first = layers.Convolution(
        **nvdla_layers.header(source),
        **nvdla_layers.weighted((8 * random_array(3, 3, 3, 3)).astype(np.int8)),
        window=layers.Window((3, 3), pads=(1, 1, 1, 1)),
        conv=Conv(Converter(1, 3, 1), 2, 1),
        finish=Sdp(
            Unit(Alu("sum", operand(1, -2, 3, left_shift=2)), Multiplier(operand(3), 2, True)),
            ew=ElementUnit(Multiplier(operand(4, converter=Converter(1, 1, 1))), tables=tables),
        ),
    )
    second = layers.CrossChannel(
        **nvdla_layers.header(first.output),
        cdp=Cdp(Converter(), 3, tables, True, Converter(shift=6)),
    )
    third = layers.Pool(
        **nvdla_layers.header(second.output, (1, 3, 2, 2)),
        operation="min",
        window=layers.Window((2, 2), (2, 2)),
        finish=Pdp(),
    )
    return Compiled(nvdla_layers.network_of([first, second, third]))


def _samples(folder):
    (folder / "labels.txt").write_text("coat\n鞋\nbag\n", "utf-8")
    tiled = {"local_bytes": 256, "bank_bytes": 16, "shared_bytes": 160, "output_lanes": 2}
    classes = {"labels": str(folder / "labels.txt"), "heads": "y", "mean": "1, 2, 3"}
    yield (
        "int8_chip",
        _converted(folder, _onnx(folder, _EVERY_LAYER), "int8", "chip", tiled, **classes),
    )
    yield "int8_host", _converted(folder, _host_operator(folder), "int8", "functional")
    tuned = {"precision": "auto", "effort": "best", "task": "picture"}
    yield (
        "tidl_tuned",
        _converted(folder, _onnx(folder, _UPSCALER), "tda4vm", "functional", **tuned),
    )
    boxes = {"sparsity": "0.6", "heads": "y", "box_form": "yolov3", "anchors": "2, 3"}
    yield "nnie_chip", _converted(folder, _onnx(folder, _DETECTOR), "hi3559a", "chip", **boxes)
    yield "nvdla_chip", _converted(folder, _onnx(folder, _RESIDUAL), "nvdla-small", "chip")
    yield "nvdla_registers", _registers()


def main():
    place = FOLDER / f"v{VERSION}"
    with tempfile.TemporaryDirectory() as scratch, quietly():
        for name, compiled in _samples(Path(scratch)):
            write_compiled(compiled, place / f"{name}.npu")
            inputs = {}
            for tensor in compiled.network.inputs:
                values, dtype = _values(tensor.name, tensor.shape, 99), tensor.coding.dtype
                inputs[tensor.name] = values if dtype == "float32" else (9 * values).astype(dtype)
            outputs = specified(SimpleNamespace(_compiled=compiled), inputs)
            sides = {"input": inputs, "output": outputs}
            arrays = {f"{side} {key}": a for side, own in sides.items() for key, a in own.items()}
            np.savez_compressed(place / f"{name}.npz", **arrays)
    (place / "schema.txt").write_text(schema_text(), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
