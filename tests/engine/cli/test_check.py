import json

from tests.caffe_files import input_layer, layer, write_caffe
from tests.shared_data import SHARED, needs_shared

PERMUTE = "permute_param { order: 0 order: 3 order: 1 order: 2 }"
CONFIG = """[prototxt_file] net.prototxt
[caffemodel_file] net.caffemodel
[image_list] list.txt
[image_type] 1
[norm_type] 0
[mean_file] null
[net_type] 0
"""


def two_bad_permutes(folder, config=CONFIG):
    text = input_layer((1, 3, 8, 8)) + layer("Permute", "first", "data", PERMUTE)
    text += layer("ReLU", "relu", "first") + layer("Permute", "[b]second", "relu", PERMUTE)
    write_caffe(folder, text)
    (folder / "net.cfg").write_text(config)


def test_every_problem_is_listed_without_weights_or_samples(npu_studio, tmp_path):
    two_bad_permutes(tmp_path)
    (tmp_path / "net.caffemodel").unlink()
    result = npu_studio("check", "net.cfg", "--json")
    check = json.loads(result.out)
    errors = [(p["layer"], p["line"]) for p in check["problems"] if p["severity"] == "error"]
    assert (result.status, errors) == (1, [("first", 2), ("[b]second", 4)])
    assert all(problem["fix"] for problem in check["problems"])
    assert check["verdicts"]["simulates"] and not check["verdicts"]["vendor_accepts"]
    shown = npu_studio("check", "net.cfg")
    assert "[b]second" in shown.out and "[b]second" not in shown.err
    assert npu_studio("check", "net.prototxt", "--target", "int8").status == 0


def test_a_config_that_asks_only_for_a_check_converts_nothing(npu_studio, tmp_path):
    two_bad_permutes(tmp_path, CONFIG + "[is_check_prototxt] 1\n")
    result = npu_studio("run", "net.cfg")
    assert result.status == 1 and "takes it as it is: no" in result.out
    assert not list(tmp_path.rglob("*.wk"))


def test_problems_come_before_calibration_and_the_run_goes_on(npu_studio, example, tmp_path):
    two_bad_permutes(tmp_path)
    pictures = example("fashion_caffe") / "calibration"
    for command in ("convert", "run"):
        result = npu_studio(command, "net.cfg", "--set", f"calibration={pictures}", "--json")
        assert result.err.index("layer '[b]second': error") < result.err.index("Calibrated")
        assert not result.json["verdicts"]["vendor_accepts"]
        assert result.json["problems"][0]["layer"] == "first"


def test_a_layer_that_nothing_runs_stops_the_job_before_any_sample_is_read(npu_studio, tmp_path):
    write_caffe(tmp_path, input_layer((1, 3, 8, 8)) + layer("Mystery", "odd"))
    result = npu_studio("run", "net.prototxt", "--target", "hi3559a", "--set", "calibration=none")
    assert result.status == 1 and "net.prototxt:2: layer 'odd': error" in result.err
    assert "It simulates here: no" in result.err and "no such file" not in result.err


@needs_shared
def test_a_users_edit_for_nnie_turns_the_verdict(npu_studio):
    folder = SHARED / "corpus/nnie/prototxt"
    before, after = (
        npu_studio("check", folder / f"yolov5s_{when}.prototxt", "--target", "hi3559a").status
        for when in ("before", "after")
    )
    assert (before, after) == (1, 0)
