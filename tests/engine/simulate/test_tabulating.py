"""Runs with tables in place of pointwise steps, against traces, which take every step."""

import numpy as np
import onnx
import pytest
from msgspec.structs import replace

from engine.compiler import compile_network
from engine.errors import InputError
from engine.net import layers
from engine.net.network import CpuSegment
from engine.simulate import specification
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator, cpu_step
from engine.simulate.kernels.tabulating import POINTWISE, tabulated
from engine.simulate.steps import cpu_session
from engine.targets.target import find_target
from tests.onnx_files import random_array
from tests.quantized import load_graph, network_of, noise
from tests.random_layers import random_inputs, random_layer

# `c` is a function of `a` alone, and so is `f` of `d`. `g` and `z` are not.
GRAPH = """(float[1,5,9,7] x) => (y, z, s) {
    a = Conv(x, w)  b = Sigmoid(a)  c = Mul(a, b)
    d = Conv(c, w)  s = Sigmoid(d)  f = Mul(s, d)  g = Mul(f, a)  z = Softmax<axis=1>(s)
    y = Conv(g, w) }"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return load_graph(tmp_path_factory.mktemp("model"), GRAPH, {"w": random_array(5, 5, 1, 1)})


@pytest.mark.parametrize("target", ["nvdla-small", "tda4vm", "hi3559a"])
def test_both_modes_give_the_outputs_of_the_trace(model, target):
    samples = noise(model, 3)
    network = network_of(model, samples, target, calibrator="minmax")
    functional = Simulator(network)
    chip = ChipSimulator(compile_network(network, find_target(target).hardware))
    for sample in samples:
        trace = functional.trace(sample)
        expected = {tensor.name: trace[tensor] for tensor in network.outputs}
        np.testing.assert_equal([functional.run(sample), chip.run(sample)], [expected] * 2)

    steps = [part.step for part in tabulated(functional.traced_parts, network)]
    made = {tensor.name for step in steps for tensor in step.outputs}
    assert "b" in {tensor.name for tensor in trace} - made


def test_the_pointwise_operators_give_a_value_the_same_result_at_any_place():
    values = np.linspace(-9, 9, 256, dtype=np.float32)
    for operator in POINTWISE:
        operands = "x" if onnx.defs.get_schema(operator).max_input in (1, 3) else "x, y"
        text = f"""<ir_version: 10, opset_import: ["": 21]>
            g (float[n] x, float[n] y) => (z) {{ z = {operator}({operands}) }}"""
        session = cpu_session(onnx.parser.parse_model(text).SerializeToString())
        whole, *pieces = (
            session.run({"x": x, "y": x * x + 1})["z"] for x in (values, *np.split(values, 256))
        )
        np.testing.assert_array_equal(whole, np.concatenate(pieces), operator)


def test_embedded_models_must_give_what_the_network_states(model):
    network = network_of(model, noise(model, 1), "nvdla-small", calibrator="minmax")
    segment = next(each for each in network.segments if isinstance(each, CpuSegment))
    first, *others = segment.outputs
    step = cpu_step(replace(segment, outputs=(replace(first, shape=(1, 5, 9, 8)), *others)))
    with pytest.raises(InputError, match=r"as float32 \(1, 5, 9, 7\), and the network needs"):
        step.compute([np.zeros(tensor.shape, np.float32) for tensor in step.inputs], 1)

    function = random_layer("function", "8-bit", 0)
    wider = layers.Tensor("wider", (9, 999), function.output.coding)
    with pytest.raises(InputError, match="does not give 8,991 numbers"):
        specification.compute(replace(function, output=wider), random_inputs(function))
