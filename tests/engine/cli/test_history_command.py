import pytest


def test_runs_are_listed_and_compared(npu_studio, example):
    project = example("fashion_onnx")
    assert "no runs yet" in npu_studio("history", project).out
    first = npu_studio("run", project, "--json").json
    second = npu_studio("run", project, "--target", "tda4vm", "--json").json

    newest, oldest = npu_studio("history", project, "--json").json
    assert (oldest["number"], oldest["changed_since"]) == (1, [])
    assert newest["changed_since"] == ["Target was tda4vm, and is now not set"]
    assert "tda4vm" in npu_studio("history", project).out

    diff = npu_studio("history", project, "--diff", 1, 2, "--json").json
    assert [(s["key"], s["after"]) for s in diff["settings"]] == [("target", "tda4vm")]
    for side, report in (("before", first), ("after", second)):
        assert diff["latency_ms"][side] == pytest.approx(report["profile"]["latency_ms"])
        assert diff["top1"][side] == report["classification"]["quantized_top1"]
        assert diff["outputs"][0][side] == next(iter(report["outputs"].values()))
    assert "Output SQNR" in npu_studio("history", project, "--diff", 1, 2).out

    refused = npu_studio("history", project, "--diff", 1, 7)
    assert refused.status == 1 and "no run 7 in the history. It has: 1, 2" in refused.err
