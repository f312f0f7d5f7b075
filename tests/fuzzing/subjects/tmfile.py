"""Tengine's models: those of the operators' tests, quantized ones, and real ones."""

import contextlib
import struct
from functools import cache

import numpy as np

from engine.exporters.tmfile.serializing import serialize
from engine.importers.tmfile.reading import read_graph
from tests.engine.importers.tmfile.test_tmfile_operators import CASES, detector, file_of
from tests.fuzzing.model_mutators import mutate_objects
from tests.fuzzing.mutators import mutate_bytes
from tests.fuzzing.subjects._models import trained, use
from tests.tmfiles import Tmfile, convolution, window


def case(rng, folder):
    path = folder / "net.tmfile"
    if rng.random() < 0.02 and _trained():
        data = mutate_bytes(rng, rng.choice(_trained()))
    else:
        data = rng.choice(_small_models())
        data = mutate_bytes(rng, data) if rng.random() < 0.3 else _by_fields(rng, data)
    path.write_bytes(data)
    use(rng, path)


def _by_fields(rng, data):
    while True:
        graph = read_graph(data)
        settings = [node.parameters for node in graph.nodes if node.parameters]
        mutate_objects(rng, settings if settings and rng.random() < 0.5 else graph)
        # The format cannot hold every change.
        with contextlib.suppress(KeyError, OverflowError, TypeError, ValueError, struct.error):
            return serialize(graph, "net")


@cache
def _trained():
    return [path.read_bytes() for path in trained("*.tmfile")]


@cache
def _small_models():
    others = [_quantized("int8", 0), _quantized("uint8", 128), detector().bytes()]
    return [*(file_of(name)[0].bytes() for name in CASES), *others * 8]


def _quantized(dtype, zero_point):
    file = Tmfile((1, 2, 6, 6), 0.1, zero_point, dtype)

    def weights(*shape):
        codes = file.constant(np.ones(shape, dtype), [0.01] * shape[0], zero_point)
        return [codes, file.constant(np.ones(shape[0], np.int32), [0.001] * shape[0])]

    y = file.add(
        "Convolution", [file.x, *weights(2, 2, 3, 3)], convolution(2, (3, 3), pads=[1] * 4)
    )
    y = file.add("Eltwise", [file.add("ReLU", [y]), file.x], {"type": 2})
    y = file.add("Pooling", [y], window((2, 2), (2, 2)))
    file.add("FullyConnected", [y, *weights(3, 18)], {"output_channels": 3})
    return file.bytes()
