import numpy as np
import pytest

from engine.errors import InputError
from engine.graph import streaming
from engine.graph.streaming import FloatStream
from tests.onnx_files import random_array, random_inputs
from tests.quantized import load_graph

GRAPH = """(float[1,3,8,8] x) => (y, found, w) {
    a = Conv<pads=[1,1,1,1]>(x, w)  b = Relu(a)
    listed = SplitToSequence<axis=1>(b)  c = Sigmoid(b)  d = ConcatFromSequence<axis=1>(listed)
    places = NonZero(b)  e = Add(c, d)  found = Cast<to=1>(places)
    f = Conv<pads=[1,1,1,1]>(e, w)  g = Add(f, x)  y = Mul(g, a) }"""


@pytest.mark.parametrize("wanted", ["x a b c e f g y found w", "b g", "c"])
def test_pieces_give_the_tensors_of_one_session(wanted, tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "PIECE_BYTES", 1)
    model = load_graph(tmp_path, GRAPH, {"w": random_array(3, 3, 3, 3)})
    inputs, names = random_inputs(model), wanted.split()
    expected = inputs | model.session(set(names) - {"x"}).run(inputs)
    stream = FloatStream(model, names)
    for _ in range(2):
        arrived = list(stream.run(inputs))
        assert sorted(name for name, _ in arrived) == sorted(names)
        for name, values in arrived:
            np.testing.assert_allclose(values, expected[name], rtol=1e-5, atol=1e-5)


def test_a_tensor_arrives_before_later_layers_run(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "PIECE_BYTES", 1)
    graph = "(float[4] x, int64[1] i) => (y) { a = Relu(x)  y = Gather(a, i) }"
    arriving = FloatStream(load_graph(tmp_path, graph), ["a", "y"]).run(
        {"x": np.ones(4, np.float32), "i": np.array([9])}
    )
    assert next(arriving)[0] == "a"
    with pytest.raises(InputError, match="cannot be run in float"):
        next(arriving)
