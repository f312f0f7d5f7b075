"""Converting small models in tests, and judging the result."""

import numpy as np

import engine
from engine.quantize.conversion import convert_model
from engine.quantize.planning import plan_network
from engine.quantize.recipe import Recipe
from engine.rewrites import rewrite
from engine.simulate import specification
from engine.targets.partition import partition
from engine.targets.target import find_target
from tests.onnx_files import write_onnx


def load_graph(folder, graph, weights=None, opset=19):
    return engine.load(write_onnx(folder / "model.onnx", graph, opset, weights))


def noise(model, count=8, seed=0):
    rng = np.random.default_rng(seed)
    return [
        {name: rng.uniform(-1, 1, shape).astype(np.float32) for name, shape in model.inputs.items()}
        for _ in range(count)
    ]


def network_of(model, samples, target="int8", **recipe):
    return convert_model(model, find_target(target), samples, Recipe(**recipe))


def run_float_plan(model, inputs, target="int8"):
    """Every tensor, by the specification on real numbers. No layer may be on the CPU."""
    simplified = rewrite(model)
    parts = partition(simplified, find_target(target))
    values = dict(inputs)
    for layer in plan_network(simplified, parts, target, lambda layer, activation: True).layers():
        operands = [values[tensor.name] for tensor in layer.inputs]
        values[layer.output.name] = specification.compute(layer, operands)
    return values


def sqnr(reference, actual):
    reference = np.asarray(reference, np.float64)
    with np.errstate(divide="ignore"):
        return 10 * np.log10((reference**2).sum() / ((reference - actual) ** 2).sum())
