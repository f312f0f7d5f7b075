import csv
import json

import numpy as np
import pytest

import engine
from engine.pipeline import jobs_of
from engine.pipeline.feeding import evaluation_samples, preprocessing_of
from tests.scored_projects import write_classifier

HERE = "--workers", 0


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "我的 project"
    return folder, *write_classifier(folder, settings="sparsity = 0.2")


def test_evaluate_scores_every_sample_and_lists_those_that_changed(npu_studio, project):
    folder, scores, labels = project
    result = npu_studio("evaluate", folder, *HERE, "--json").json
    assert json.loads((folder / "build" / "main.evaluation.json").read_bytes()) == result

    net = engine.read(npu_studio("convert", folder, "--json").json["compiled_file"])
    (job,) = jobs_of(folder, None, {"sample_count": "999"}, None)
    samples = evaluation_samples(job, net.inputs, preprocessing_of(job, net.inputs))
    quantized = np.array([net.run(sample.inputs)["y"].argmax() for sample in samples])
    top1, top5 = result["metrics"].values()
    assert (result["task"], result["samples"], result["labelled"]) == ("classification", 150, 150)
    assert top1["float"] == (scores.argmax(1) == labels).mean()
    assert top5["float"] == (np.argsort(-scores)[:, :5] == labels[:, None]).any(1).mean()
    assert top1["quantized"] == (quantized == labels).mean()
    assert top1["interval"][0] < top1["difference"] < top1["interval"][1]
    changed = np.flatnonzero(quantized != scores.argmax(1))
    assert len(changed) > 2
    assert [c["sample"] for c in result["changed"]] == [f"pictures/图 {n}.png" for n in changed]
    assert result["agreement"]["top1"]["value"] == pytest.approx(1 - len(changed) / 150)

    samples = f"samples={folder / 'test.txt'}"
    alone = npu_studio("evaluate", folder / "build" / "main.npu", "--set", samples, *HERE, "--json")
    nothing = {"float": None, "difference": None, "interval": None}
    assert alone.json["metrics"]["top1"] == top1 | nothing


def test_without_labels_there_is_agreement(npu_studio, project):
    pictures = f"samples={project[0] / 'pictures'}"
    shown = npu_studio("evaluate", project[0], "--set", pictures, "--set", "sample_count=40", *HERE)
    assert shown.status == 0
    assert "Agreement with float on 40 samples" in shown.out and "Top-1" not in shown.out


def test_arrays_in_chip_mode_score_as_pictures_do(npu_studio, project):
    folder, _, labels = project
    pixels = np.random.default_rng(1).integers(0, 256, (150, 6, 6), np.uint8)
    np.savez("test.npz", images=pixels, labels=labels)
    other = "--set", "samples=test.npz", "--set", "mode=chip"
    results = [npu_studio("evaluate", folder, *more, *HERE, "--json").json for more in ((), other)]
    assert results[0]["metrics"] == results[1]["metrics"]


def test_a_damaged_picture_is_named(npu_studio, project):
    (project[0] / "pictures" / "图 99.png").write_bytes(b"nothing")
    outcome = npu_studio("evaluate", project[0], *HERE)
    assert outcome.status == 1 and "图 99.png: this is not a picture" in outcome.err


@pytest.mark.parametrize("command", ["evaluate", "bench"])
def test_workers_and_a_scheduler_exclude_each_other(command, npu_studio, project):
    assert npu_studio(command, project[0], "--workers", 2, "--scheduler", " ").status == 2


def test_bench_has_a_row_for_each_cell_and_a_failure_costs_its_own(npu_studio, tmp_path):
    name = "=1+<b>一</b>"
    write_classifier(tmp_path / "good", 40, [name])
    (tmp_path / "bad.onnx").write_bytes(b"nothing")
    cells = "--target", "tda4vm", "--target", "nvdla-small", "--precision", "8,16"
    outcome = npu_studio("bench", "bad.onnx", "good", "absent", *cells, *HERE, "--json")
    rows = outcome.result["rows"]
    assert outcome.status == 1
    assert [row["status"] for row in rows] == [
        *("failed", "failed", "failed", "skipped", "done", "done", "done", "skipped"),
        *["failed"] * 4,
    ]
    chosen = "--target", "tda4vm", "--set", "precision=16", "--json"
    assert rows[5]["metrics"] == npu_studio("evaluate", "good", *HERE, *chosen).json["metrics"]
    profile = npu_studio("profile", "good", *chosen).json
    assert all(rows[5][key] == profile[key] for key in ("latency_ms", "arena_bytes", "dram_bytes"))

    folder = tmp_path / "build" / "bench"
    assert json.loads((folder / "bench.json").read_bytes()) == outcome.result
    table = list(csv.DictReader((folder / "bench.csv").read_text("utf_8_sig").splitlines()))
    assert (table[5]["job"], table[5]["metric"]) == (f"'{name}", "top1")
    assert float(table[5]["difference_low"]) == rows[5]["metrics"]["top1"]["interval"][0] < 0
    page = (folder / "bench.html").read_text("utf-8")
    assert "=1+&lt;b&gt;一" in page and "<b>" not in page


def test_bench_refuses_an_unknown_target_before_it_starts(npu_studio, project):
    outcome = npu_studio("bench", project[0], "--target", "int8,tda4", *HERE)
    assert outcome.status == 1 and "unknown target 'tda4'" in outcome.err and not outcome.out
