import logging

import numpy as np
import pytest
from PIL import Image

from engine.config.settings import build_job
from engine.events import collecting_warnings
from engine.graph import parallel
from engine.pipeline import convert_job, run_job
from engine.pipeline.converting import compile_model
from engine.pipeline.loading import load_model
from engine.quantize import calibration, statistics, statistics_cache
from engine.quantize.histogram import BINS, Histogram
from tests.onnx_files import random_array, write_onnx

GRAPH = """(float[1,3,12,12] x) => (y) {
    [conv] a = Conv(x, w)  [relu] r = Relu(a)
    [pool] p = MaxPool<kernel_shape=[%d,%d]>(r)  [last] y = Conv(p, v) }"""


class Bench:
    """A small job, and a count of the passes over its pictures."""

    def __init__(self, folder):
        self.folder, self.cache, self.passes = folder, folder / "cache", 0
        (folder / "pictures").mkdir()
        for seed in range(6):
            self.paint(seed, seed)
        self.write_model()

    def paint(self, place, seed):
        pixels = np.random.default_rng(seed).integers(0, 256, (12, 12, 3), np.uint8)
        Image.fromarray(pixels).save(self.folder / "pictures" / f"{place}.png")

    def write_model(self, seed=1, pool=2):
        weights = {"w": random_array(8, 3, 3, 3, seed=seed), "v": random_array(4, 8, 1, 1)}
        write_onnx(self.folder / "m.onnx", GRAPH % (pool, pool), weights=weights)

    def job(self, **settings):
        files = {"model": "m.onnx", "calibration": "pictures", "output": "m.npu"}
        return build_job(
            {k: self.folder / name for k, name in files.items()} | settings, self.folder
        )

    def convert(self, **settings):
        convert_job(self.job(**settings))
        return (self.folder / "m.npu").read_bytes()

    def limits(self, tensor, **settings):
        job = self.job(**settings)
        layers = compile_model(job, load_model(job)).network.layers()
        return next(x.output.coding.limits for x in layers if x.output.name == tensor)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    made = Bench(tmp_path)

    def counted(*arguments):
        made.passes += 1
        return calibration.measure_together(*arguments)

    monkeypatch.setattr(statistics, "measure_together", counted)
    monkeypatch.setenv(statistics_cache.FOLDER_VARIABLE, str(made.cache))
    return made


def test_a_histogram_counts_as_numpy_does_and_survives_packing():
    parts = [random_array(2, 3, 700, seed=n) * size for n, size in enumerate((1e-6, 1, 40))]
    parts[1] = np.maximum(parts[1], 0)
    made = Histogram()
    for part in parts:
        made.add(part)
    values = np.concatenate(parts).astype(np.float64)
    edges = (np.arange(BINS + 1) - BINS // 2) * made.bin_width
    expected = np.histogram(values[values != 0], edges)[0]
    for histogram in (made, Histogram.unpacked(made.packed())):
        np.testing.assert_array_equal(histogram.occupied()[1], expected[expected > 0])
        assert histogram.zeros == (values == 0).sum()
        assert histogram.span == (values.min(), values.max())
        np.testing.assert_array_equal(histogram.channels.high, values.max((0, 2)))
        np.testing.assert_allclose(histogram.channels.mean, values.mean((0, 2)), atol=1e-5)
        np.testing.assert_allclose(histogram.channels.variance, values.var((0, 2)), rtol=1e-5)


def test_values_that_no_bin_holds_are_skipped():
    histogram = Histogram()
    for odd in (np.nan, np.inf, -np.inf, -3e38):
        histogram.add(np.array([[[1, 2], [odd, -3]]], np.float32))
    assert (histogram.skipped, histogram.span) == (4, (-3, 2))


def test_other_chips_and_overrides_reuse_one_pass_and_give_the_bytes_of_a_fresh_one(
    bench, monkeypatch
):
    bench.write_model(pool=9)  # which some chips need as a chain
    others = [
        {"target": "tda4vm"},
        {"target": "hi3559a", "precision": "16"},
        {"target": "nvdla-small"},
        {"wide_outputs": ["conv"], "ranges": ["last=-9:9"]},
        {"cpu_layers": ["relu"]},
    ]
    bench.convert()
    reused = [bench.convert(**settings) for settings in others]
    assert bench.passes == 1 and len(set(reused)) == len(others)
    monkeypatch.setenv(statistics_cache.FOLDER_VARIABLE, "off")
    assert [bench.convert(**settings) for settings in others] == reused
    assert bench.passes == 1 + len(others)


def test_other_weights_pictures_or_preprocessing_are_calibrated_anew(bench):
    bench.convert()
    bench.paint(4, seed=99)
    bench.convert()
    bench.write_model(seed=2)
    bench.convert()
    bench.convert(scale=[0.5])
    bench.convert(calibration_count=5)
    assert bench.passes == 5
    bench.paint(5, seed=98)  # which that count leaves out
    bench.convert(calibration_count=5)
    assert bench.passes == 5


def test_a_damaged_entry_is_a_miss(bench):
    first = bench.convert()
    (entry,) = bench.cache.iterdir()
    whole = entry.read_bytes()
    flipped = whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]
    for passes, damaged in enumerate((b"", whole[:-9], flipped), 2):
        entry.write_bytes(damaged)
        assert bench.convert() == first and bench.passes == passes
        assert entry.read_bytes() == whole


def test_the_cache_is_bounded_and_need_not_be_writable(bench, monkeypatch):
    first = bench.convert()
    (entry,) = bench.cache.iterdir()
    monkeypatch.setattr(statistics_cache, "MOST_BYTES", entry.stat().st_size * 3 // 2)
    (bench.cache / "notes.txt").write_text("not ours")
    bench.convert(calibration_count=5)
    assert not entry.exists() and len(list(bench.cache.iterdir())) == 2
    monkeypatch.setenv(statistics_cache.FOLDER_VARIABLE, str(bench.cache / "notes.txt"))
    assert bench.convert() == first


def test_reused_statistics_still_warn_of_blank_pictures(bench):
    for path in (bench.folder / "pictures").iterdir():
        Image.new("RGB", (12, 12), "grey").save(path)
    bench.convert()
    with collecting_warnings() as warnings:
        bench.convert()
    assert bench.passes == 1 and any("blank" in warning for warning in warnings)


def test_the_number_of_threads_changes_no_byte(bench, monkeypatch):
    monkeypatch.setenv(statistics_cache.FOLDER_VARIABLE, "off")
    files = set()
    for threads in (0, 1, 4):
        monkeypatch.setattr(parallel, "THREADS", threads)
        files.add(bench.convert())
    assert len(files) == 1


@pytest.mark.parametrize("target", ["int8", "tda4vm"])
@pytest.mark.parametrize("layer", ["conv", "relu", "pool"])
def test_a_range_holds_through_fusion_and_shared_codings(bench, target, layer):
    _, high = bench.limits("r", target=target, ranges=[f"{layer}=0:3"])
    # Calibration finds hundreds. TIDL only shifts its sums, so it may need up to twice the range.
    assert 2.99 < high < (3.01 if target == "int8" else 6)


def test_a_range_on_the_cpu_draws_a_warning(bench, caplog):
    with caplog.at_level(logging.WARNING):
        bench.convert(ranges=["last=0:3"], cpu_layers=["last"])
    assert "range of 'y' has no effect" in caplog.text


def test_a_tuned_run_reports_its_steps_and_points_and_shows_no_false_errors(bench):
    from engine.analysis.html import render_report
    from engine.analysis.outline import outline_network
    from engine.analysis.weights import float_layers, inspect_constant
    from engine.pipeline.loading import recipe_of, target_of

    sizes = np.geomspace(1, 100, 8, dtype=np.float32)
    weights = {
        "w": random_array(8, 3, 3, 3) * sizes[:, None, None, None],
        "v": random_array(4, 8, 1, 1) / sizes[:, None, None],
    }
    write_onnx(bench.folder / "m.onnx", GRAPH % (2, 2), weights=weights)
    job = bench.job(target="tda4vm", effort="best", precision="auto")
    run = run_job(job, save=False)
    tuning, gains = run.report.tuning, run.network.gains
    page = render_report(run.report, outline_network(run.network), job).decode()
    assert all(trial.step.capitalize() in page for trial in tuning.trials)
    assert page.count("</title></circle>\n") == len(tuning.points) > 1

    index, conv = next((i, x) for i, x in enumerate(run.network.layers()) if x.name == "conv")
    np.testing.assert_array_equal(run.inspect(index, 0).gains, gains["r"])
    drafted = run.model, target_of(job), recipe_of(job, run.model), run.program.hardware
    with_gains, without = (
        inspect_constant(conv, "weights", float_layers(*drafted, g)).error for g in (gains, {})
    )
    assert with_gains.sqnr_db > 25 and without.sqnr_db < 10
