import json

import numpy as np
import pytest
from click.testing import CliRunner

from engine.analysis.diagnosis.finding import Fix, fixes_of
from engine.analysis.diagnosis.fixing import fixed_job
from engine.cli.commands import run as run_command
from engine.pipeline import run_job
from engine.simulate.functional import Simulator
from tests.faulty_jobs import job_for, scores_and_boxes
from tests.onnx_files import random_array, run_original

CALIBRATION, SAMPLES = random_array(16, 8, 6, 6), random_array(4, 8, 6, 6, seed=1)
MIX = random_array(8, 8, 1, 1, seed=2) / 3
ONE_LAYER = "(float[1,8,6,6] x) => (y) { [mix] y = Conv(x, w, b) }"
PLAIN = {"w": MIX, "b": np.zeros(8, "f")}
THROUGH_SILU = """(float[1,8,6,6] x) => (y) {
    [stem] c = Conv(x, w)
    [gate] g = Sigmoid(c)
    [silu] a = Mul(c, g)
    [each] y = Conv<group=8>(a, u)
}"""
RNG = np.random.default_rng(0)
PICTURES = RNG.integers(0, 256, (16, 6, 6, 3), np.uint8)


def diagnosed(job, kind):
    """The job's one finding, and its output's SQNR before and after the fix."""
    report = run_job(job).report
    assert [finding.kind for finding in report.findings] == [kind]
    (finding,) = report.findings
    assert any(finding.message in warning for warning in report.warnings)
    again = run_job(fixed_job(job, fixes_of([finding]))).report
    assert not (finding.fix and again.findings)
    return finding, report.outputs["y"].sqnr_db, again.outputs["y"].sqnr_db


@pytest.mark.parametrize("target", ["int8", "tda4vm"])
def test_scores_that_a_concat_zeroes_are_named_and_won_back(tmp_path, target):
    job, inputs = scores_and_boxes(tmp_path, target=target), {"x": SAMPLES[:1]}
    expected = run_original(job.model, inputs)["y"][:, :8]
    broken = run_job(job)
    assert not Simulator(broken.network).run(inputs)["y"][:, :8].any()
    assert broken.report.outputs["y"].cosine > 0.999
    (finding,) = broken.report.findings
    assert (finding.kind, finding.layers) == ("joined_ranges", ("join",))
    assert "'scores'" in finding.message and finding.gain.basis == "measured"

    fixed = run_job(fixed_job(job, [finding.fix]))
    assert abs(Simulator(fixed.network).run(inputs)["y"][:, :8] - expected).max() < 0.02
    assert not fixed.report.findings


@pytest.mark.parametrize("target", ["int8", "nvdla-small"])
def test_faint_channels_that_the_next_layer_amplifies(tmp_path, target):
    sizes = np.array([100, 60, *[0.5] * 6], "f").reshape(8, 1, 1, 1)
    weights = {"w": MIX * sizes, "u": 1 / sizes}
    job = job_for(tmp_path, THROUGH_SILU, weights, CALIBRATION, SAMPLES, target=target)
    finding, before, after = diagnosed(job, "outlier_channels")
    assert finding.layers == ("stem",) and "'each'" in finding.message
    if target == "int8":  # NVDLA's results include the tensor that goes to the CPU for its SiLU
        assert (finding.gain.before, finding.gain.after) == pytest.approx((before, after), abs=0.1)
    assert after > before + 15


def test_uneven_channels_that_nothing_depends_on_draw_no_finding(tmp_path):
    sizes = np.array([100, 60, *[0.5] * 6], "f").reshape(8, 1, 1, 1)
    weights = {"w": MIX * sizes, "u": np.ones_like(sizes)}
    assert not run_job(
        job_for(tmp_path, THROUGH_SILU, weights, CALIBRATION, SAMPLES)
    ).report.findings


def test_a_range_that_the_test_samples_pass(tmp_path):
    job = job_for(tmp_path, ONE_LAYER, PLAIN, CALIBRATION, SAMPLES, ranges=("mix=-1:1",))
    finding, before, after = diagnosed(job, "saturation")
    assert finding.layers == ("mix",) and before < 15 and after > 30


def test_a_bias_that_takes_the_weights_codes(tmp_path):
    graph = "(float[1,8,6,6] x) => (y) { [mix] c = Conv(x, w, b) y = Relu(c) }"
    weights = {"w": MIX, "b": np.array([-200, *[0] * 7], "f")}
    job = job_for(tmp_path, graph, weights, CALIBRATION, SAMPLES, target="tda4vm")
    finding, before, after = diagnosed(job, "bias_overflow")
    assert finding.layers == ("mix",) and after > before + 10


def test_a_dead_channel_with_huge_weights(tmp_path):
    graph = "(float[1,8,12,12] x) => (y) { c = Conv(x, w) [each] y = Conv<group=8>(c, u) }"
    alive = np.arange(8).reshape(8, 1, 1, 1) > 0
    weights = {"w": MIX * alive, "u": np.where(alive, RNG.uniform(0.5, 1, alive.shape), 200)}
    sets = random_array(16, 8, 12, 12), random_array(4, 8, 12, 12, seed=1)
    weights["u"] = weights["u"].astype("f")
    job = job_for(tmp_path, graph, weights, *sets, target="tda4vm")
    finding, before, after = diagnosed(job, "dead_channels")
    assert finding.layers == ("each",) and finding.gain.basis == "estimated"
    assert after > before + 10


def test_weights_whose_rounding_outweighs_all_else(tmp_path):
    alike = (each[:, :1] + each / 8 for each in (CALIBRATION, SAMPLES))
    job = job_for(tmp_path, ONE_LAYER, PLAIN, *alike, target="tda4vm", weight_bits=4)
    finding, before, after = diagnosed(job, "coarse_weights")
    assert finding.layers == ("mix",) and after > before + 3


def test_noise_that_adds_up_with_no_layer_at_fault(tmp_path):
    """Two roundings of nearly the same large values, and their small difference."""
    graph = (
        "(float[1,8,6,6] x) => (y) { [one] a = Conv(x, w) [other] b = Conv(x, u) y = Sub(a, b) }"
    )
    job = job_for(tmp_path, graph, {"w": MIX, "u": MIX + MIX[::-1] / 100}, CALIBRATION, SAMPLES)
    report = run_job(job).report
    (finding,) = report.findings
    assert finding.kind == "accumulated_noise" and set(finding.layers) == {"one", "other"}
    assert finding.gain.before == pytest.approx(report.outputs["y"].sqnr_db, abs=0.1)
    assert finding.fix.settings == {"effort": "best", "precision": "auto"}
    assert finding.gain.after > finding.gain.before + 3


def test_too_few_samples(tmp_path):
    calibration = np.concatenate([CALIBRATION[:1] / 3, CALIBRATION])
    job = job_for(tmp_path, ONE_LAYER, PLAIN, calibration, SAMPLES, calibration_count=1)
    _, before, after = diagnosed(job, "few_samples")
    assert after > before + 10


@pytest.mark.parametrize("factor", [0.2, 20])
def test_samples_of_another_size(tmp_path, factor):
    job = job_for(tmp_path, ONE_LAYER, PLAIN, CALIBRATION * factor, SAMPLES)
    finding, before, _ = diagnosed(job, "unrepresentative_samples")
    assert finding.fix is None and finding.gain.after > before + 10


def test_grey_pictures_hide_what_colour_does(tmp_path):
    graph = "(float[1,3,6,6] x) => (y) { [colours] y = Conv(x, w) }"
    weights = {"w": np.array([[1, -1, 0.1], [0.1, 1, -1]], "f").reshape(2, 3, 1, 1) / 50}
    grey = PICTURES[..., :1].repeat(3, axis=3)
    finding, *_ = diagnosed(job_for(tmp_path, graph, weights, grey, PICTURES[:4]), "grey_samples")
    assert finding.layers == ("colours",)


def test_scaling_the_input_of_a_net_that_does_so_itself(tmp_path):
    graph = """(float[1,3,6,6] x) => (y) {
        p = Div(x, k) c = Conv(p, w) [norm] y = BatchNormalization(c, g, b, m, v)
    }"""
    kernels = MIX[:, :3]
    seen = (PICTURES / 255 @ kernels[..., 0, 0].T).reshape(-1, 8).astype("f")
    weights = {"k": np.float32(255), "w": kernels, "m": seen.mean(0), "v": seen.var(0)}
    weights |= {"g": np.ones(8, "f"), "b": np.zeros(8, "f")}
    job = job_for(tmp_path, graph, weights, PICTURES, PICTURES[:4], scale=(1 / 255,))
    finding, *_ = diagnosed(job, "preprocessing")
    assert finding.layers == ("norm",) and finding.fix.settings == {"mean": "0", "scale": "1"}


def test_a_fix_adds_to_lists_and_reaches_single_inputs(tmp_path):
    job = scores_and_boxes(tmp_path, cpu_layers=("boxes",))
    fixed = fixed_job(job, [Fix("", {"cpu_layers": ("join", "boxes"), "inputs.x.mean": "3"})])
    assert fixed.cpu_layers == ("boxes", "join") and fixed.feed("x").mean == (3,)


def test_the_command_line_tells_and_fixes(tmp_path):
    job = scores_and_boxes(tmp_path)
    words = [str(job.model), "--out", str(tmp_path), "--set", f"calibration={job.calibration}"]
    told = CliRunner().invoke(run_command, words)
    assert "Fix: Join them on the CPU" in told.stdout
    (stored,) = json.loads((tmp_path / "net.report.json").read_bytes())["findings"]
    assert set(stored) == {"kind", "layers", "message", "evidence", "gain", "fix", "advice"}
    assert stored["fix"]["settings"] == {"cpu_layers": ["join"]}
    assert "joins very different ranges" in (tmp_path / "net.report.html").read_text("utf-8")

    fixed = CliRunner().invoke(run_command, [*words, "--fix", "--json"])
    assert json.loads(fixed.stdout)["findings"] == []
    assert "--set cpu_layers=join" in fixed.stderr


@pytest.mark.parametrize(("on_cpu", "warns"), [(("divide",), True), (("mix", "divide"), False)])
def test_a_divisor_that_is_rounded_to_zero_draws_a_warning(tmp_path, on_cpu, warns):
    graph = "(float[1,8,6,6] x) => (y) { [mix] d = Conv(x, w, b) [divide] y = Div(x, d) }"
    job = job_for(tmp_path, graph, PLAIN, CALIBRATION, SAMPLES, cpu_layers=on_cpu)
    warnings = run_job(job, save=False).report.warnings
    assert any("'y' is infinite" in warning for warning in warnings) == warns
