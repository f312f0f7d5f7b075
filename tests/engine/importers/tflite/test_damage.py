import numpy as np
import pytest

from engine.errors import InputError
from engine.importers import load
from tests.tflite_files import RELU6, Graph


def network():
    g = Graph()
    x = g.conv(
        g.input((1, 4, 6, 2), "int8", (0.1, 3)), 2, 2, (1, 1), fused_activation_function=RELU6
    )
    x = g.op("MAX_POOL_2D", [x], "Pool2D", stride_h=2, stride_w=2, filter_height=2, filter_width=2)
    x = g.op("RESHAPE", [g.op("CONCATENATION", [x, x], "Concatenation", axis=3), [1, -1]])
    return g, g.op("FULLY_CONNECTED", [x, g.weights(1, 24), -1], "FullyConnected")


@pytest.mark.parametrize("share", [0.002, 0.1, 0.5, 0.9])
def test_a_truncated_file_is_refused(share, tmp_path):
    g, y = network()
    path = g.save(tmp_path / "net.tflite", y)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="truncated"):
        load(path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda g: setattr(g.tensors[1], "shape", [2, 1, 1, 3]),
            "'t1' is damaged: it has 16 bytes",
        ),
        (lambda g: setattr(g.tensors[0].quantization, "scale", [-1.0]), "'t0' is damaged"),
        (lambda g: setattr(g.tensors[0], "shape", [1, 2**20, 2**20, 2]), "over the limit"),
        (lambda g: setattr(g.operators[1].builtinOptions, "strideH", 0), "layer 't4': its strides"),
        (lambda g: g.operators.reverse(), "which nothing before it produces"),
        (lambda g: g.operators.append(g.operators[0]), "'t3' is written twice"),
    ],
)
def test_the_fault_is_named(spoil, message, tmp_path):
    g, y = network()
    spoil(g.stored)
    with pytest.raises(InputError, match=message):
        load(g.save(tmp_path / "net.tflite", y))


def test_a_subgraph_that_calls_itself_is_refused(tmp_path):
    g = Graph()
    y = g.op("IF", [np.array([True]), g.input((2,))], "If")
    with pytest.raises(InputError, match="calls itself"):
        load(g.save(tmp_path / "net.tflite", y))
