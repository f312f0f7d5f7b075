"""Effort best and precision auto, on a small network with the faults that trained ones have."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import engine
from engine.analysis.comparison import Comparison
from engine.graph import parallel
from engine.quantize.calibration import measure
from engine.quantize.conversion import convert_model
from engine.quantize.drafting import draft
from engine.quantize.ranges import measured_tensors
from engine.quantize.recipe import Recipe
from engine.quantize.tuning.constant_channels import constant_channels, with_constants_folded
from engine.quantize.tuning.equalization import equalizing_gains
from engine.quantize.tuning.gains import with_gains
from engine.quantize.tuning.importance import channels_of
from engine.quantize.tuning.patches import outputs_at, patches_at, positions
from engine.quantize.tuning.rounding import Regression
from engine.quantize.tuning.sharing import product
from engine.simulate.functional import Simulator
from engine.simulate.specification import compute
from engine.targets.target import find_target
from tests.onnx_files import random_array, write_onnx

UNEVEN = """(float[1,3,12,10] x) => (float[1,6,6,5] y) {
    [first] a = Conv<pads=[1,1,1,1]>(x, w1, b1)
    [act] r = ACTIVATION(a)
    [depthwise] d = Conv<group=8, pads=[1,1,1,1], strides=[2,2]>(r, w2, b2)
    s = Relu(d)
    [mix] m = Conv(s, w3, b3)
    [branch] n = Conv<pads=[1,1,1,1]>(m, w4, b4)
    t = Add(m, n)
    c = Concat<axis=1>(t, n)
    [head] y = Conv(c, w5, b5)
}"""


def uneven_model(folder, activation="Relu"):
    """Channels a hundred times apart, which the depthwise layer evens out, and a constant one."""
    sizes = np.geomspace(0.05, 5, 8, dtype=np.float32).reshape(8, 1, 1, 1)
    shapes = [(8, 3, 3, 3), (8, 1, 3, 3), (7, 8, 1, 1), (7, 7, 3, 3), (6, 14, 1, 1)]
    weights = {}
    for number, shape in enumerate(shapes, 1):
        weights[f"w{number}"] = random_array(*shape, seed=number) / np.float32(3)
        weights[f"b{number}"] = random_array(shape[0], seed=10 + number) / np.float32(10)
    weights["w1"], weights["b1"] = weights["w1"] * sizes, weights["b1"] * sizes.ravel()
    weights["w2"] = weights["w2"] / sizes
    weights["w2"][3], weights["b2"][3] = 0, 0.01
    weights["w3"][:, 3] *= 50
    text = UNEVEN.replace("ACTIVATION", activation)
    return engine.load(write_onnx(folder / "uneven.onnx", text, 14, weights))


def pictures(count, seed):
    """Neighbouring pixels are alike, as in a photo."""
    noise = random_array(count, 1, 3, 13, 11, seed=seed)
    smooth = noise[..., 1:, 1:] + noise[..., :-1, 1:] + noise[..., 1:, :-1] + noise[..., :-1, :-1]
    return [{"x": picture / 2 + 0.5} for picture in smooth]


CALIBRATION, TEST = pictures(24, seed=1), pictures(8, seed=2)


def sqnr(model, run):
    exact, actual = (np.stack([f(sample)["y"] for sample in TEST]) for f in (model.run, run))
    return 10 * np.log10((exact**2).sum() / ((exact - actual) ** 2).sum())


def converted(model, target, **choices):
    return convert_model(model, find_target(target), CALIBRATION, Recipe(**choices))


def in_float(plan):
    def run(sample):
        values = dict(sample)
        for layer in plan.layers():
            values[layer.output.name] = compute(layer, [values[t.name] for t in layer.inputs])
        return values

    return run


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return uneven_model(tmp_path_factory.mktemp("uneven"))


@pytest.mark.parametrize("target", ["int8", "tda4vm", "nvdla-small", "hi3559a"])
def test_best_beats_fast_on_unseen_samples_in_every_arithmetic(model, target):
    fast, best = (engine.convert(model, target, CALIBRATION, effort=e) for e in ("fast", "best"))
    assert sqnr(model, best.run) > max(sqnr(model, fast.run) + 3, 20)
    assert np.array_equal(best.run(TEST[0])["y"], best.run(TEST[0], mode="chip")["y"])


def test_a_step_is_kept_only_if_held_out_samples_gain(model):
    tuning = converted(model, "tda4vm", effort="best").tuning
    assert tuning.held_out == 6
    kept = {trial.step for trial in tuning.trials if trial.kept}
    assert {"constant channels removed", "equalization", "error-aware rounding"} <= kept
    for trial, following in zip(tuning.trials, tuning.trials[1:], strict=False):
        assert following.before_db == (trial.after_db if trial.kept else trial.before_db)
        assert not trial.kept or trial.after_db > trial.before_db or trial.step == "headroom"


def test_the_largest_weight_is_set_so_that_a_shift_fills_the_output(tmp_path):
    text = "(float[1,3,12,10] x) => (y) { a = Conv(x, w) r = Clip(a, low, high) y = Conv(r, u) }"
    weights = {"w": random_array(48, 3, 1, 1), "u": random_array(4, 48, 1, 1)}
    weights["w"] *= np.float32(2.97) / np.abs(weights["w"]).max()  # that alone would give 11.8
    weights |= {"low": np.float32(0), "high": np.float32(6)}
    clipped = engine.load(write_onnx(tmp_path / "m.onnx", text, 13, weights))
    fast, best = (
        next(
            each
            for each in converted(clipped, "tda4vm", effort=e).layers()
            if each.output.name == "r"
        )
        for e in ("fast", "best")
    )
    assert fast.output.coding.limits[1] > 11 and best.output.coding.limits[1] < 6.1
    assert np.abs(best.weights.codes.astype(int)).max() >= 127  # a toolchain derives that scale


def test_tighter_ranges_are_kept_where_the_peaks_do_not_matter(tmp_path):
    text = "(float[1,8,24,24] x) => (y) { a = Conv(x, w) h = HardSwish(a) y = Conv(h, u) }"
    weights = {"w": np.eye(8, dtype="f")[:, :, None, None], "u": random_array(4, 8, 1, 1)}
    weights["w"][0, 0], weights["u"][:, 0] = 40, 0
    model = engine.load(write_onnx(tmp_path / "m.onnx", text, 14, weights))
    values = random_array(24, 1, 8, 24, 24)
    values[:, :, 0], values[0, 0, 0, 0, 0] = 0, 3  # one peak, in a channel that nothing reads
    samples = [{"x": x} for x in values]
    trials = convert_model(model, find_target("int8"), samples, Recipe(effort="best")).tuning.trials
    assert (
        sum(trial.gain_db for trial in trials if trial.step == "tighter ranges" and trial.kept) > 3
    )


def test_gains_and_removed_channels_leave_the_float_result_alone(model):
    target = find_target("tda4vm")
    simplified, plan, arithmetic, demands = draft(model, target, Recipe(), target.hardware)
    measured = channels_of(measure(simplified, measured_tensors(demands), CALIBRATION))
    constants = constant_channels(demands, measured)
    assert np.flatnonzero(constants["s"].removed).tolist() == [3]
    gains = dict(equalizing_gains(demands, measured, arithmetic))
    assert gains["r"].max() / gains["r"].min() > 20
    assert np.array_equal(gains["c"], np.concatenate([gains["t"], gains["n"]]))
    gains["s"] = gains["s"] * ~constants["s"].removed
    assert sqnr(model, in_float(with_gains(with_constants_folded(plan, constants), gains))) > 100


def test_equalization_shrinks_a_large_bias_where_biases_have_8_bits(tmp_path):
    text = "(float[1,3,12,10] x) => (y) { a = Conv(x, w, b) y = Conv(a, u) }"
    weights = {"w": random_array(8, 3, 1, 1), "u": random_array(4, 8, 1, 1)}
    weights["w"][1:] -= weights["w"][1:].mean(axis=1, keepdims=True)
    weights["b"] = -50 * weights["w"].sum(axis=(1, 2, 3))  # only the first is large
    biased = engine.load(write_onnx(tmp_path / "m.onnx", text, 13, weights))
    samples = [{"x": sample["x"] + 50} for sample in CALIBRATION]

    def relative_gain(target):
        simplified, _, arithmetic, demands = draft(biased, target, Recipe(), target.hardware)
        measured = channels_of(measure(simplified, measured_tensors(demands), samples))
        gains = equalizing_gains(demands, measured, arithmetic)["a"]
        return gains[0] / np.median(gains)

    assert relative_gain(find_target("tda4vm")) < 0.7 * relative_gain(find_target("nvdla-small"))


def test_the_comparison_allows_for_the_gains(model):
    network = converted(model, "tda4vm", effort="best")
    comparison = Comparison(model, Simulator(network))
    comparison.add(TEST[0])
    assert "r" in network.gains
    assert min(layer.accumulated.sqnr_db for layer in comparison.layers() if layer.accumulated) > 15


def test_the_same_inputs_give_the_same_bytes_on_any_number_of_threads(model, tmp_path):
    for threads in (1, 2):
        with threadpool_limits(threads):
            net = engine.convert(model, "tda4vm", iter(CALIBRATION), effort="best")
        net.save(tmp_path / f"{threads}.npu")
    assert (tmp_path / "1.npu").read_bytes() == (tmp_path / "2.npu").read_bytes()
    assert np.array_equal(engine.read(tmp_path / "1.npu").run(TEST[0])["y"], net.run(TEST[0])["y"])


@pytest.mark.parametrize(
    "node",
    [
        "Conv<strides=[2,1], dilations=[1,2], pads=[1,0,2,3], group=2>",
        "ConvTranspose<strides=[2,3], pads=[1,0,0,1]>",
    ],
)
def test_patches_times_weights_are_onnx_runtimes_sums(tmp_path, node):
    text = f"(float[2,4,7,9] x) => (y) {{ y = {node}(x, w) }}"
    model = engine.load(write_onnx(tmp_path / "m.onnx", text, 13, {"w": random_array(4, 2, 3, 2)}))
    target, x = find_target("hi3559a"), random_array(2, 4, 7, 9)
    (layer,) = draft(model, find_target("int8"), Recipe(), target.hardware).demands.layers
    where = positions(layer, 0, 40)
    patches = patches_at(layer, x, where).reshape(40, layer.groups, -1)
    filters = layer.weights.codes.reshape(layer.groups, -1, patches.shape[2])
    sums = np.einsum("pgt,got->pgo", patches, filters).reshape(40, -1)
    np.testing.assert_allclose(sums, outputs_at(model.run({"x": x})["y"], where), atol=1e-4)


def test_rounding_with_feedback_beats_the_nearest_codes_on_correlated_inputs():
    inputs = random_array(1, 3000, 40) @ random_array(1, 40, 700, seed=1)
    inputs += random_array(1, 3000, 700, seed=2)
    weights = random_array(1, 700, 5, seed=3) * 4
    rounded = Regression(inputs, 2500).rounded(weights, lambda row, _: np.rint(row))
    assert np.array_equal(rounded, np.rint(rounded))
    errors = [np.mean((inputs[:, 2500:] @ (w - weights)) ** 2) for w in (rounded, np.rint(weights))]
    assert errors[0] < errors[1] / 4


@pytest.fixture(scope="module")
def curved(tmp_path_factory):
    """No gain passes this activation, so only 16 bits help the first layers."""
    return uneven_model(tmp_path_factory.mktemp("curved"), "HardSwish")


@pytest.mark.parametrize("target", ["tda4vm", "hi3559a"])
def test_auto_widens_the_sensitive_layers_within_the_budget(curved, target):
    network = converted(curved, target, chooses_widths=True, draws_curve=True)
    points = network.tuning.points
    (chosen,) = (point for point in points if point.chosen)
    assert points[0].latency_ratio == 1 and chosen.latency_ratio <= 1.3
    assert chosen.sqnr_db > points[0].sqnr_db + 6
    narrow = sqnr(curved, Simulator(converted(curved, target)).run)
    assert sqnr(curved, Simulator(network).run) > narrow + 6
    stated = {key: frozenset(getattr(chosen, key)) for key in ("wide_inputs", "wide_outputs")}
    by_hand = converted(curved, target, **stated)
    assert [layer.output.coding.dtype for layer in by_hand.segments[0].layers] == [
        layer.output.coding.dtype for layer in network.segments[0].layers
    ]


def test_a_goal_stops_the_widening_early(curved):
    chosen = {}
    for goal in (20, 55):
        points = converted(curved, "tda4vm", chooses_widths=True, accuracy_goal=goal).tuning.points
        (chosen[goal],) = (point for point in points if point.chosen)
    assert 20 <= chosen[20].sqnr_db < chosen[55].sqnr_db
    assert set() < set(chosen[20].wide_outputs) < set(chosen[55].wide_outputs)


def test_auto_without_16_bits_stays_in_8(model, caplog):
    with caplog.at_level("INFO", "engine"):
        assert not converted(model, "nvdla-small", chooses_widths=True).tuning.points
    assert "no 16-bit mode" in caplog.text


def test_one_sample_is_enough_and_none_is_an_error(model, caplog):
    assert sqnr(model, engine.convert(model, "int8", CALIBRATION[:1], effort="best").run) > 10
    assert "none can be held out" in caplog.text
    with pytest.raises(engine.InputError, match="no calibration samples"):
        engine.convert(model, "int8", [], effort="best")


def test_a_shared_product_is_the_same_on_any_number_of_threads(monkeypatch):
    left, right = random_array(2, 1001, 300), random_array(2, 300, 250, seed=1)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(parallel, "THREADS", threads)
        with threadpool_limits(1):
            results.append(product(left, right))
    assert np.array_equal(*results)
    np.testing.assert_allclose(results[0], left @ right, atol=1e-3)
