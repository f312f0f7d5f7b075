"""Our numbers beside those that NVIDIA's compiler wrote for the same network and table."""

import struct

import flatbuffers  # ONNX Runtime brings it
import numpy as np
import pytest

import engine
from engine.net import layers
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.targets.target import find_target
from tests.shared_data import SHARED, needs_shared

pytestmark = needs_shared
COMPILED = SHARED / "corpus/nvdla/compiled"
ATOM = 8


class Entry(flatbuffers.table.Table):
    def number(self, slot, code):
        at = self.Offset(4 + 2 * slot)
        return struct.unpack_from(f"<{code}", self.Bytes, self.Pos + at)[0] if at else 0

    def vector(self, slot):
        at = self.Offset(4 + 2 * slot)
        return (self.Vector(at), self.VectorLen(at)) if at else (0, 0)

    def array(self, slot, dtype):
        start, count = self.vector(slot)
        return np.frombuffer(self.Bytes, dtype, count, start)

    def places(self, slot):
        start, count = self.vector(slot)
        return range(start, start + 4 * count, 4)

    def children(self, slot):
        return [Entry(self.Bytes, self.Indirect(at)) for at in self.places(slot)]


class Loadable:
    def __init__(self, path):
        data = path.read_bytes()
        root = Entry(data, struct.unpack_from("<I", data)[0])
        self.blobs = {
            blob.array(0, "u1").tobytes().decode(): blob.array(5, "u1").tobytes()
            for blob in root.children(5)
        }
        contents = {memory.number(0, "H"): self.filled(memory) for memory in root.children(2)}
        addresses = {
            address.number(0, "H"): contents[address.number(1, "H")][address.number(2, "Q") :]
            for address in root.children(3)
        }
        self.memories = [addresses[index] for index in root.children(1)[0].array(3, "<u2")]

    def filled(self, memory):
        content = bytearray(memory.number(3, "Q"))
        for at, offset in zip(memory.places(5), memory.array(6, "<u8").tolist(), strict=True):
            blob = self.blobs[memory.String(at).decode()]
            content[offset : offset + len(blob)] = blob
        return content

    def cube(self, layer, position):
        at = 644 * layer + 32 * position
        index, offset, size = struct.unpack_from("<2xhII", self.blobs["task-0-surf_list"], at)
        return self.memories[index][offset : offset + size]

    def programs(self):
        """For each SDP layer: its convolution's packed weights, its bias, and (m, n)."""
        weights = None
        for layer, engine_number in enumerate(self.blobs["task-0-dep_graph"][3::36]):
            if engine_number == 1:
                weights = np.frombuffer(self.cube(layer, 0), np.int8)
            elif engine_number == 2:
                record = self.blobs["task-0-op_list"][116 * layer :]
                bias = None
                if weights is not None:
                    bias = np.frombuffer(self.cube(layer, 1), "<i2").astype(int) << record[25]
                yield weights, bias, struct.unpack_from("<hB", record, 4)
                weights = None


def packed(layer, shapes):
    """Weights in CONV's order. A dense layer is a kernel over its input before flattening."""
    codes = layer.weights.codes
    if isinstance(layer, layers.Dense):
        shape = shapes.get(layer.inputs[0], layer.inputs[0].shape)
        codes = codes.reshape(len(codes), *layers.as_image(shape)[1:])
    return np.concatenate(
        [
            codes[k : k + ATOM, c : c + ATOM].transpose(2, 3, 0, 1).ravel()
            for k in range(0, codes.shape[0], ATOM)
            for c in range(0, codes.shape[1], ATOM)
        ]
    )


def converted(folder, table):
    model = engine.load(next(folder.glob("*.prototxt")), weights=next(folder.glob("*.caffemodel")))
    recipe = Recipe(scheme="per_tensor", scale_table=table)
    return convert_model(model, find_target("nvdla-small"), None, recipe)


@pytest.mark.parametrize(
    ("name", "table", "counts", "allowed"),
    [
        ("lenet", "calibration.json", (430_500, 580, 4), 0),
        ("lenet", "tensorrt_cache.txt", (430_500, 580, 4), 0),
        ("resnet18_cifar10", "calibration.json", (197_168, 666, 28), 1),
    ],
)
def test_numbers_equal_the_loadables(name, table, counts, allowed):
    every = list(converted(COMPILED / name, COMPILED / name / table).layers())
    shapes = {x.output: x.inputs[0].shape for x in every if isinstance(x, layers.Reshape)}
    ours = [
        x for x in every if isinstance(x, layers.Convolution | layers.Dense | layers.Elementwise)
    ]
    theirs = list(Loadable(COMPILED / name / "fast-math.nvdla").programs())

    sums = [x.finish.output for x in ours if isinstance(x, layers.Elementwise)]
    assert [(c.scale, c.shift) for c in sums] == [pair for w, _, pair in theirs if w is None]
    # The compiler orders parallel branches in its own way.
    by_pair = {pair: (weights, bias) for weights, bias, pair in theirs if weights is not None}
    weight_count = bias_count = unequal = 0
    for layer in (x for x in ours if not isinstance(x, layers.Elementwise)):
        weights, bias = by_pair.pop((layer.finish.output.scale, layer.finish.output.shift))
        our_weights, our_bias = packed(layer, shapes), layer.finish.bs.alu.operand.read(2)
        np.testing.assert_array_equal(our_bias, bias[: our_bias.size], layer.name)
        unequal += np.count_nonzero(our_weights != weights[: our_weights.size])
        weight_count, bias_count = weight_count + our_weights.size, bias_count + our_bias.size
    assert (weight_count, bias_count, len(ours)) == counts
    assert not by_pair
    assert unequal <= allowed
