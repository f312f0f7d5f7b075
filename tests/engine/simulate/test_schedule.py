"""Whole runs, with shared buffers and fused layers, against the same network layer by layer."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engine.simulate.functional import Simulator
from engine.simulate.kernels.pointwise import LookupKernel
from tests.onnx_files import random_array
from tests.quantized import load_graph, network_of, noise

# `a` is read again later, so nothing may overwrite it. The layers after `b` and `f` can be fused.
GRAPH = """(float[1,16,140,66] x) => (y, z) {
    a = Conv<pads=[1,1,1,1]>(x, w)  t = Tanh(a)
    b = Conv<pads=[1,1,1,1]>(t, w)  c = Sigmoid(b)  d = Add(c, a)
    e = MaxPool<kernel_shape=[70,22], strides=[70,22]>(d)  n = Neg(e)
    f = Conv(e, wide)  z = Tanh(f)  y = Concat<axis=1>(n, z) }"""


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    weights = {"w": random_array(16, 16, 3, 3) / 10, "wide": random_array(400, 16, 1, 1) / 10}
    model = load_graph(tmp_path_factory.mktemp("model"), GRAPH, weights)
    samples = noise(model, 4)
    simulator = Simulator(network_of(model, samples[:1], calibrator="minmax"))
    traces = map(simulator.trace, samples)
    return simulator, samples, [{t.name: v[t] for t in simulator.network.outputs} for v in traces]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_run_equals_the_trace_and_later_runs_leave_its_outputs_alone(case, threads):
    simulator, samples, expected = case
    np.testing.assert_equal([simulator.run(sample, threads) for sample in samples], expected)


def test_several_threads_run_one_simulator_at_once(case):
    simulator, samples, expected = case
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda sample: simulator.run(sample, 2), samples * 4))
    np.testing.assert_equal(results, expected * 4)


def test_tables_work_in_place_by_bands_and_are_bound_only_once(case, monkeypatch):
    in_place, calls = [], LookupKernel.calls

    def noting(kernel, sources, target, corner):
        if np.shares_memory(sources[0], target):
            in_place.append(corner.row)
        return calls(kernel, sources, target, corner)

    monkeypatch.setattr(LookupKernel, "calls", noting)
    simulator, sample = Simulator(case[0].network), case[1][0]
    simulator.run(sample)
    assert min(in_place) == 0 < max(in_place)
    in_place.clear()
    simulator.run(sample)
    assert not in_place
