"""Replacements that change the function: what they compute, and when they are offered."""

import numpy as np
import pytest

import engine
from engine.fitting.checker import examine
from engine.fitting.offers import offers
from engine.fitting.substitutions import substituted
from engine.rewrites import rewrite
from engine.targets.target import find_target
from tests.onnx_files import random_array, random_inputs, run_original, write_onnx

CONSTANTS = {
    "w": 0.7 * random_array(3, 1, 3, 3),
    "zero": np.float32(0),
    "six": np.float32(6),
    "slope": np.float32(1.702),
    "half_slope": np.float32(1.702 / 2**0.5),
    "zoom": np.array([1, 1, 2, 2], np.float32),
}
RELU6 = "Clip(c, zero, six)"
MAPPING = "coordinate_transformation_mode"
CORNERS = f'Resize<mode="linear",{MAPPING}="align_corners">(c, , zoom)'


def write(path, last):
    graph = f"(float[1,3,8,10] x) => (y) {{ c = Conv<group=3>(x, w) y = {last} }}"
    return write_onnx(path, graph.replace("y = ;", ""), 20, CONSTANTS)


def load(tmp_path, last):
    return engine.load(write(tmp_path / "net.onnx", last))


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("relu6_to_relu", RELU6, "Relu(c)"),
        ("relu6_to_relu", f"; k = {RELU6} y = Mul(k, c)", f"; k = {RELU6} y = Mul(k, c)"),
        ("leaky_relu_to_relu", "LeakyRelu(c)", "Relu(c)"),
        ("gelu_to_sigmoid", "Gelu(c)", "; m = Mul(c, slope) s = Sigmoid(m) y = Mul(c, s)"),
        ("gelu_to_sigmoid", "Erf(c)", "; m = Mul(c, half_slope) y = Tanh(m)"),
        ("resize_to_half_pixel", CORNERS, 'Resize<mode="linear">(c, , zoom)'),
        ("resize_to_nearest", CORNERS, "Resize(c, , zoom)"),
    ],
)
def test_a_substitution_computes_what_it_says(tmp_path, name, before, after):
    model = load(tmp_path, before)
    inputs = {"x": 5 * random_inputs(model)["x"]}
    wanted = run_original(write(tmp_path / "other.onnx", after), inputs)["y"]
    result, _ = substituted(rewrite(model), [name])
    np.testing.assert_allclose(result.run(inputs)["y"], wanted, atol=1e-4)


def test_an_unknown_name_is_refused(tmp_path):
    with pytest.raises(engine.InputError, match="unknown substitution 'relu7': use relu6_to_relu"):
        substituted(load(tmp_path, RELU6), ["relu7"])


def test_an_offer_has_its_measured_cost(tmp_path):
    model = load(tmp_path, "Gelu(c)")
    inputs = random_inputs(model)
    (offer,) = offers(model, find_target("hi3559a"), [inputs])
    other = write(tmp_path / "other.onnx", "; m = Mul(c, slope) s = Sigmoid(m) y = Mul(c, s)")
    wanted, actual = (run_original(path, inputs)["y"] for path in (model.path, other))
    sqnr = 10 * np.log10(np.square(wanted).sum() / np.square(wanted - actual).sum())
    assert offer.sqnr_db == pytest.approx(sqnr, abs=0.01)
    assert (offer.layers, offer.benefit) == (("y",), "The NPU then takes 1 more layer.")
    assert not offers(model, find_target("hi3559a"), [inputs], chosen=[offer.name])


def test_nothing_is_offered_that_does_not_help_or_costs_much(tmp_path):
    model = load(tmp_path, RELU6)
    small, large = ([{"x": gain * random_inputs(model)["x"]}] for gain in (0.3, 10))
    assert offers(model, find_target("nvdla-small"), small)
    assert not offers(model, find_target("nvdla-small"), large)
    assert not offers(model, find_target("tda4vm"), small)
    assert "equalize" in offers(model, find_target("tda4vm"), small, tuned_sqnr=15)[0].benefit
    assert not offers(model, find_target("int8"), small, tuned_sqnr=15)


def test_a_substitution_changes_the_placement_and_not_the_vendors_verdict(tmp_path):
    model, chip = load(tmp_path, "Gelu(c)"), find_target("hi3559a")
    plain, changed = examine(model, chip), examine(model, chip, substitutions=["gelu_to_sigmoid"])
    assert (list(plain.cpu_reasons), changed.cpu_reasons) == (["y"], {})
    assert plain.problems == changed.problems
