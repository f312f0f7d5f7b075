"""Random layers of every class give the specification's codes, in one program for each width."""

import pytest

from engine.exporters import c
from engine.exporters.source import Source
from engine.net.compiled_file import Compiled
from engine.net.network import Network, NpuSegment
from tests.c_programs import assert_bundle_matches, write_files, write_specified_sample
from tests.random_layers import KINDS, random_inputs, random_layer


def side_by_side(seeds):
    """Each layer has inputs and an output of its own."""
    drawn = [
        random_layer(kind, numbers, seed)
        for kind in KINDS
        if kind != "function"
        for numbers, seed in seeds
    ]
    inputs = {t: x for n in drawn for t, x in zip(n.inputs, random_inputs(n), strict=True)}
    outputs = tuple(layer.output for layer in drawn)
    network = Network("test", tuple(inputs), outputs, (NpuSegment(tuple(drawn)),))
    return network, {tensor.name: codes for tensor, codes in inputs.items()}


def assert_as_specified(folder, network, inputs, *flags):
    bundle = c.bundle(Source("model", Compiled(network)))
    write_files(folder, bundle.files)
    write_specified_sample(folder / "test/0", network, inputs, bundle.outputs)
    assert len(bundle.outputs) == len(network.outputs)
    assert_bundle_matches(folder, *flags)


def test_every_class_of_layer(tmp_path):
    assert_as_specified(tmp_path, *side_by_side([("8-bit", 0), ("16-bit", 1)]))


@pytest.mark.slow
@pytest.mark.parametrize("numbers", ["8-bit", "16-bit"])
def test_many_more_with_the_optimizer(tmp_path, numbers):
    seeds = [(numbers, seed) for seed in range(100, 115)]
    assert_as_specified(tmp_path, *side_by_side(seeds), "-O2")
