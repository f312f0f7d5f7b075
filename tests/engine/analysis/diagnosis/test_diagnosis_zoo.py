import pytest

from benchmarks.zoo import cards, job_of
from engine.analysis.diagnosis.fixing import fixed_job
from engine.analysis.diagnosis.witness import STUDIED
from engine.analysis.preprocessing_check import PreprocessingCheck
from engine.pipeline import load_model, run_job
from engine.pipeline.feeding import evaluation_samples, preprocessing_of
from engine.project import open_job
from tests.shared_data import SHARED, needs_shared

pytestmark = [pytest.mark.slow, needs_shared]


def zoo_job(name, folder, **settings):
    card = next(cards(SHARED / "zoo", [name]))
    few = {"calibration_count": 8, "sample_count": STUDIED}
    return job_of(card, SHARED / "data", folder, **few | settings)


def test_squeezenet_under_the_preprocessing_of_tis_config(tmp_path):
    right = zoo_job("squeezenet_fp16", tmp_path)
    keys = ("model", "calibration", "samples", "calibration_count")
    files = {key: str(getattr(right, key)) for key in keys} | {"output": str(tmp_path / "a.npu")}
    config = SHARED / "corpus/tidl/import/tidl_import_squeezenet1.1.txt"
    job = open_job(config, None, files | {"sample_count": "16"})
    wrong = run_job(job, save=False).report
    (finding,) = wrong.findings
    assert finding.kind == "preprocessing" and wrong.classification.float_top1 < 0.1
    fixed = run_job(fixed_job(job, [finding.fix]), save=False).report
    assert "preprocessing" not in [each.kind for each in fixed.findings]
    assert 100 * fixed.classification.float_top1 == pytest.approx(finding.gain.after)
    assert fixed.classification.float_top1 > 0.35


@pytest.mark.parametrize("factor", [1 / 255, 255])
def test_yolox_with_a_wrong_scale(tmp_path, factor):
    job = zoo_job("yolox_nano", tmp_path, calibration_count=2)
    job.inputs["images"] = job.inputs["images"].model_copy(update={"scale": (factor,)})
    (finding,) = run_job(job).report.findings
    feed = fixed_job(job, [finding.fix]).feed("images")
    assert finding.kind == "preprocessing"
    assert (feed.mean, feed.scale, feed.color) == ((0,), (1,), "BGR")


def test_why_yolox_collapses_in_8_bits(tmp_path):
    job = zoo_job("yolox_nano", tmp_path, target="tda4vm")
    finding = run_job(job).report.findings[0]
    assert (finding.kind, finding.layers[0]) == ("outlier_channels", "Conv_41")
    assert finding.gain.basis == "measured" and finding.gain.before < 2 < 5 < finding.gain.after


def test_the_right_preprocessing_draws_no_warning_on_any_model(tmp_path):
    alarms, judged = [], 0
    for card in cards(SHARED / "zoo", []):
        if not card["inputs"][0].get("preprocess"):
            continue
        stand_in = {} if card["dataset"] else {"samples": SHARED / "data/imagenet/calib"}
        job = zoo_job(card["name"], tmp_path, sample_count=3 * STUDIED, **stand_in)
        model = load_model(job)
        samples = evaluation_samples(job, model.inputs, preprocessing_of(job, model.inputs))
        inputs, check = [sample.inputs for sample in samples], PreprocessingCheck(model)
        for part in filter(None, (inputs[:1], inputs[:STUDIED], inputs[4:6], inputs[-STUDIED:])):
            judged += 1
            alarms += [(card["name"], found) for found in [check.judge(part)] if found.is_warning]
    assert judged and not alarms
