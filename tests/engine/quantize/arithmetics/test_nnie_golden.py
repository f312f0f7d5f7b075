"""Against the dumps of HiSilicon's mapper, which are not a chip's. `-s` prints the rates."""

import numpy as np
import pytest
from msgspec.structs import replace

from engine.analysis.dumps.nnie import bias_codes
from engine.net.coding import Logarithmic
from engine.simulate import specification
from engine.simulate.functional import Simulator
from tests.nnie_networks import (
    converted,
    convolution,
    golden,
    golden_input,
    golden_layers,
    golden_network,
    golden_weights,
    named,
)
from tests.shared_data import needs_shared

pytestmark = needs_shared


def share_equal(what, ours, theirs, within=None):
    differences = np.concatenate(
        [np.abs(a.ravel().astype(np.int64) - b.ravel()) for a, b in zip(ours, theirs, strict=True)]
    )
    print(f"\n{what}: {(differences == 0).sum():,} of {differences.size:,}")
    assert within is None or differences.max() <= within
    return (differences == 0).mean()


def cosine(a, b):
    a, b = a.ravel().astype(np.float64), b.ravel().astype(np.float64)
    return a @ b / np.sqrt((a @ a) * (b @ b))


def of_type(kind):
    return [name for name, entry in golden_layers().items() if entry["type"] == kind]


def test_weights_and_biases(tmp_path):
    arrays, lowered = golden("weights"), {}
    for name in (key.removesuffix(".codes") for key in arrays if key.endswith(".codes")):
        weights = arrays.get(f"{name}.float", golden_weights(name))
        top = Logarithmic(int(arrays[f"{name}.z_in"])).limits[1] * 1.01
        sample = np.full((1, *weights.shape[1:]), top, np.float32)
        blobs = {name: [weights, arrays[f"{name}.bias"]]}
        _, network = converted(tmp_path, convolution(name, "data", weights.shape), blobs, sample)
        lowered[name] = named(network, name)
    trained = {name: x.weights for name, x in lowered.items() if f"{name}.float" in arrays}
    assert [w.coding.offset == arrays[f"{name}.z"] for name, w in trained.items()] == [True] * 42
    ours, theirs = [w.codes for w in trained.values()], [arrays[f"{n}.codes"] for n in trained]
    assert share_equal("weight codes", ours, theirs, within=1) >= 732_714 / 732_736
    ours, theirs = map(bias_codes, lowered.values()), [arrays[f"{n}.bias_codes"] for n in lowered]
    assert share_equal("bias codes", ours, theirs, within=1) >= 2614 / 2630


def test_each_convolution_from_its_dumped_input(tmp_path, monkeypatch):
    names, results, with_coded_bias = of_type("conv"), [], []
    for name in names:
        sample = golden_input(name)
        _, network = golden_network(tmp_path, [name], sample, monkeypatch)
        layer, codes = named(network, name), Simulator(network).trace({"data": sample})
        results.append(codes[layer.output])
        unit = 2 ** ((layer.inputs[0].coding.offset + layer.weights.coding.offset) / 16)
        layer = replace(layer, bias=(bias_codes(layer) * unit).astype(np.float32))
        with_coded_bias.append(specification.compute(layer, [codes[layer.inputs[0]]]))
    dumps = [golden("activations")[f"{name}.out"] for name in names]
    assert len(names) == 20
    assert share_equal("convolutions", results, dumps, within=1) >= 0.9998
    assert 0.98 < share_equal("with the bias codes", with_coded_bias, dumps, within=1) < 0.99


@pytest.mark.parametrize(("name", "rate"), [("pool5", 0.9955), ("fire9_norm", 0.9996)])
def test_pool_and_normalize(name, rate, tmp_path, monkeypatch):
    sample = golden_input("pool5")
    _, network = golden_network(tmp_path, [name], sample, monkeypatch)
    result = Simulator(network).run({"data": sample})[name] * 4096
    assert share_equal(name, [result], [golden("activations")[f"{name}.out"]], within=1) >= rate


def test_the_24_layers_chained(tmp_path, monkeypatch):
    dumps, sample = golden("activations"), {"data": golden_input("fire8_squeeze1x1")}
    model, network = golden_network(tmp_path, list(golden_layers()), sample["data"], monkeypatch)
    simulator = Simulator(network)
    worst, in_float = (
        min(cosine(values, dumps[f"{name}.out"]) for name, values in outputs.items())
        for outputs in (simulator.run(sample), model.run(sample))
    )
    print(f"\nworst cosine of {len(network.outputs)} outputs: {worst:.8f}; float {in_float:.5f}")
    assert in_float < 0.99999 and worst > 0.999999
    codes, names = simulator.trace(sample), of_type("conv") + of_type("maxpool")
    ours = [codes[named(network, name).inputs[0]] for name in names]
    assert share_equal("chained codes", ours, [dumps[f"{name}.in0"] for name in names]) > 0.999


def test_the_max_rule_gives_most_of_the_mappers_offsets():
    dumps, misses = golden("activations"), []
    for entry in golden_layers().values():
        for source, offset in zip(entry["inputs"], entry["z_in"], strict=True):
            if offset is not None and f"{source}.out" in dumps:
                # Dumps are truncated, and a pool's largest value lies right on a level.
                largest = (np.abs(dumps[f"{source}.out"]).max() + 1) / 4096
                misses.append(Logarithmic.holding(largest, 8).offset - offset)
    print(f"\noffsets by the max rule: {misses.count(0)} of {len(misses)}")
    assert misses.count(0) >= len(misses) - 3 and set(misses) == {0, 1}


def test_the_chain_with_our_own_calibration(tmp_path):
    sample = golden_input("fire8_squeeze1x1")
    _, network = golden_network(tmp_path, list(golden_layers()), sample)
    outputs = Simulator(network).run({"data": sample})
    worst = min(cosine(v, golden("activations")[f"{name}.out"]) for name, v in outputs.items())
    print(f"\nworst cosine with our own offsets: {worst:.6f}")
    assert worst > 0.9999
