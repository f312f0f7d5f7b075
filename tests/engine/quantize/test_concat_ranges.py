"""On `int8`, a concat imposes its range on an input only where that costs no other reader."""

import numpy as np
import pytest

from engine.simulate.functional import Simulator
from tests.onnx_files import random_array
from tests.quantized import load_graph, network_of, noise, sqnr

BRANCHES = "fine = Conv(x, w) coarse = Conv(x, large) "
JOINS = {
    "direct": "y = Concat<axis=1>(fine, coarse)",
    "pooled": "p = MaxPool<kernel_shape=[3,3],pads=[1,1,1,1]>(fine) y = Concat<axis=1>(p, coarse)",
    "nested": "k = Conv(x, w2) inner = Concat<axis=1>(fine, k) y = Concat<axis=1>(inner, coarse)",
}


def converted(folder, outputs, body, gain):
    weights = {"w": random_array(3, 3, 1, 1), "w2": random_array(3, 3, 1, 1, seed=1)}
    weights["large"] = np.float32(gain) * weights["w"]
    graph = f"(float[1,3,9,11] x) => ({outputs}) {{ {BRANCHES} {body} }}"
    model = load_graph(folder, graph, weights)
    return model, network_of(model, noise(model))


@pytest.mark.parametrize("join", JOINS)
def test_another_reader_keeps_its_precision(tmp_path, join):
    model, network = converted(tmp_path, "y, z", f"{JOINS[join]} z = Conv(fine, w2)", 100)
    (sample,) = noise(model, 1)
    wanted, actual = model.run(sample), Simulator(network).run(sample)
    assert min(sqnr(wanted[name], actual[name]) for name in "yz") > 30


@pytest.mark.parametrize(
    ("outputs", "more", "gain"), [("y", "", 100), ("y, z", "z = Conv(fine, w2)", 1.5)]
)
def test_nothing_is_rescaled_for_no_gain(tmp_path, outputs, more, gain):
    _, network = converted(tmp_path, outputs, f"{JOINS['direct']} {more}", gain)
    assert "requantize" not in {layer.kind for layer in network.layers()}
