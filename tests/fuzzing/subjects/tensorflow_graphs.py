"""Frozen TensorFlow graphs, binary and as text."""

from functools import cache

import numpy as np
from tensorboardX.proto.graph_pb2 import GraphDef
from tensorboardX.proto.types_pb2 import DT_INT32

from tests.engine.importers.tensorflow.test_frozen_graphs import random_step
from tests.fuzzing.model_mutators import mutate_message
from tests.fuzzing.mutators import mutate_bytes, mutate_numbers, mutate_tokens
from tests.fuzzing.subjects._models import trained, use
from tests.tensorflow_files import Graph

_SHAPE = (1, 6, 8, 4)
_EDGES = [[0, 0], [1, 2], [2, 0], [0, 0]]
_OPERATORS = [
    lambda g, x: g.op("Pad", x, _EDGES),
    lambda g, x: g.op("MirrorPad", x, _EDGES, mode="SYMMETRIC"),
    lambda g, x: g.op("Mean", x, [1, 2], keep_dims=True),
    lambda g, x: g.op("Transpose", x, [0, 3, 1, 2]),
    lambda g, x: g.op("Tile", x, [1, 2, 1, 1]),
    lambda g, x: g.op("Slice", x, [0, 1, 2, 0], [1, 3, -1, 2]),
    lambda g, x: g.op("StridedSlice", x, [0, 4], [1, 0], [1, -2], shrink_axis_mask=1),
    lambda g, x: g.op(
        "Add", *(lambda parts: (parts, f"{parts}:1"))(g.op("Split", 3, x, num_split=2))
    ),
    lambda g, x: g.op("Unpack", x, axis=3, num=4),
    lambda g, x: g.op("Squeeze", g.op("ExpandDims", x, 1), squeeze_dims=[1]),
    lambda g, x: g.op("GatherV2", x, [2, 0], 3),
    lambda g, x: g.op("TopKV2", x, 2),
    lambda g, x: g.op("OneHot", g.op("ArgMax", x, 3), 4, 1.0, 0.0),
    lambda g, x: g.op("Add", x, g.op("Fill", g.op("Shape", x), 1.0)),
    lambda g, x: g.op("Mul", g.op("ZerosLike", x), g.op("Add", x, g.op("Range", 0.0, 4.0, 1.0))),
    lambda g, x: g.op("DepthToSpace", x, block_size=2),
    lambda g, x: g.op("LRN", x, depth_radius=1, alpha=0.5, beta=0.75),
    lambda g, x: g.op("FakeQuantWithMinMaxVars", x, -1.0, 2.0, num_bits=8),
    lambda g, x: g.op("MatMul", g.op("Reshape", x, [-1, 4]), g.weights(4, 2)),
    lambda g, x: g.window(
        "Conv2DBackpropInput", [1, 12, 16, 2], g.weights(2, 2, 2, 4), x, stride=(2, 2)
    ),
    lambda g, x: _dilated(g, g.op("SpaceToBatchND", x, [2, 2], [[2, 2], [2, 2]])),
    lambda g, x: _merged(g, g.op("Switch", x, g.op("PlaceholderWithDefault", False))),
]


def case(rng, folder):
    is_trained = rng.random() < 0.01 and _trained()
    data = rng.choice(_trained()) if is_trained else _generated(rng.randrange(3 * len(_OPERATORS)))
    path, chance = folder / "net.pb", rng.random()
    if chance < 0.15:
        data = mutate_bytes(rng, data)
    elif chance < 0.65 or is_trained:
        data = mutate_message(rng, GraphDef.FromString(data)).SerializeToString()
    else:
        path, text = folder / "net.pbtxt", str(GraphDef.FromString(data))
        data = rng.choice((mutate_numbers, mutate_numbers, mutate_tokens))(rng, text).encode()
    path.write_bytes(data)
    use(rng, path)


@cache
def _trained():
    """With sizes in place of the open ones, which would end every case early."""
    graphs = [GraphDef.FromString(path.read_bytes()) for path in trained("*.pb")]
    for node in (node for graph in graphs for node in graph.node if node.op == "Placeholder"):
        for dim in node.attr["shape"].shape.dim[1:]:
            dim.size = 8 if dim.size < 0 else dim.size
    return [graph.SerializeToString() for graph in graphs]


@cache
def _generated(seed):
    g = Graph(seed)
    x = g.input(_SHAPE)
    if seed % 3:
        _OPERATORS[seed // 3](g, x)
    else:
        random_step(g, *random_step(g, x, _SHAPE[1:]))
    for node in g.stored.node:  # listed numbers can be changed one by one
        tensor = node.attr["value"].tensor if node.op == "Const" else None
        if tensor and tensor.dtype == DT_INT32 and seed % 3 == 1:
            tensor.int_val.extend(np.frombuffer(tensor.tensor_content, np.int32))
            tensor.tensor_content = b""
    return g.stored.SerializeToString()


def _dilated(g, spread):
    filtered = g.window("Conv2D", spread, g.weights(3, 3, 4, 1), padding="VALID")
    return g.op("BatchToSpaceND", filtered, [2, 2], [[0, 0], [0, 0]])


def _merged(g, fork):
    return g.op("Merge", g.op("Abs", f"{fork}:1"), g.op("Tanh", fork), N=2)
