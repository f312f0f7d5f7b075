import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import engine
from engine.pipeline import run_job
from engine.project import open_job
from tests.onnx_files import random_array, write_onnx
from tests.shared_data import SHARED, needs_shared, zoo

PASSED = "ALL MODEL CHECK PASSED"
NAME = "<b>a&amp;\\\\N</b>"


@pytest.fixture
def tiny(tmp_path):
    """A convolution with open dimensions, its two configs, and three raw frames."""
    graph = f'(float[1,2,h,w] x) => (y) {{ ["{NAME}"] y = Conv<pads=[1,1,1,1]>(x, k) }}'
    write_onnx(tmp_path / "tiny.onnx", graph, weights={"k": random_array(3, 2, 3, 3)})
    frames = np.random.default_rng(0).integers(0, 256, (3, 2, 4, 5), np.uint8)
    frames.tofile(tmp_path / "frames.y")
    data = "inFileFormat = 1\ninData = frames.y\n"
    (tmp_path / "import.txt").write_text(
        "modelType = 2\ninputNetFile = tiny.onnx\noutputNetFile = net.bin\noutputParamsFile = io_\n"
        "inWidth = 5\ninHeight = 4\ninNumChannels = 2\n"
        f"inDataNorm = 1\ninMean = 100 120\ninScale = 0.5 0.25\n{data}"
    )
    (tmp_path / "infer.txt").write_text(
        f"netBinFile = net.bin\nioConfigFile = io_1.bin\noutData = out.bin\nnumFrames = 2\n{data}"
    )
    return (frames - np.array([100, 120]).reshape(2, 1, 1)) * np.array([0.5, 0.25]).reshape(2, 1, 1)


def test_an_import_writes_its_files_and_ends_as_tis_does(npu_studio, tiny, tmp_path):
    result = npu_studio("run", "import.txt")
    assert result.out.splitlines()[-1] == PASSED and PASSED not in result.err
    assert "TIDL_ConvolutionLayer" in (tmp_path / "net.bin_netLog.txt").read_text()
    assert (tmp_path / "io_1.bin").exists() and (tmp_path / "net.bin.layer_info.txt").exists()
    assert NAME.replace("\\\\", "\\") in ElementTree.parse("net.bin.svg").getroot().itertext()
    result = npu_studio("convert", "import.txt", "--json")
    assert result.json["verdicts"]["vendor_accepts"] and result.err.splitlines()[-1] == PASSED


def test_a_model_that_tis_importer_refuses_does_not_pass(npu_studio, tiny, tmp_path):
    graph = "(float[1,2,4,5] x) => (y) { y = Conv<strides=[1,2]>(x, k) }"
    write_onnx(tmp_path / "tiny.onnx", graph, weights={"k": random_array(3, 2, 3, 3)})
    result = npu_studio("run", "import.txt")
    assert result.status == 0 and PASSED not in result.out + result.err


@pytest.mark.parametrize("channels_last", [0, 1])
@pytest.mark.parametrize(
    ("code", "dtype"), [(None, "int8"), (0, "uint8"), (2, "uint16"), (3, "int16"), (6, "float32")]
)
def test_raw_outputs_have_the_imports_type_and_layout(
    npu_studio, tiny, tmp_path, code, dtype, channels_last
):
    wishes = ["--outLayout", channels_last] + ["--outElementType", code] * (code is not None)
    assert npu_studio("convert", "import.txt", *wishes).status == 0
    assert npu_studio("simulate", "infer.txt").status == 0
    model = engine.load("tiny.onnx", shapes={"x": (1, 2, 4, 5)})
    expected = np.concatenate([model.run({"x": x[None].astype("f4")})["y"] for x in tiny[:2]])
    tolerance = 0.04 * np.abs(expected).max()
    expected = expected.clip(0) if dtype.startswith("u") else expected
    expected = expected.transpose(0, 2, 3, 1) if channels_last else expected
    (legend,) = json.loads((tmp_path / "out.bin.json").read_text())["outputs"]
    actual = np.fromfile("out.bin", dtype).reshape(expected.shape) * legend["scale"]
    np.testing.assert_allclose(actual, expected, atol=tolerance)


@pytest.mark.parametrize("level", [0, 1, 2, 3])
def test_an_inference_follows_its_import_into_out(npu_studio, tiny, tmp_path, level):
    before = set(tmp_path.iterdir())
    for config in ("import.txt", "infer.txt"):
        assert npu_studio("run", config, "--out", "o", "--writeTraceLevel", level).status == 0
    assert set(tmp_path.iterdir()) == before | {tmp_path / "o"}
    assert (tmp_path / "o/out.bin").stat().st_size == 2 * 3 * 4 * 5
    sizes = {path.stat().st_size for path in tmp_path.glob("o/*_00002_00005x00004.y")}
    assert (2 * 4 * 5 in sizes, 2 * 6 * 7 in sizes) == (level in (1, 3), level == 2)
    assert bool(list(tmp_path.glob("o/*_float.bin"))) == (level == 3)


def test_the_io_file_must_belong_to_the_net_file(npu_studio, tiny):
    npu_studio("convert", "import.txt")
    npu_studio("convert", "import.txt", "--inMean", "-1", "-2", "--outputParamsFile", "other_")
    result = npu_studio("run", "infer.txt")
    assert result.status == 1 and "does not belong to net.bin" in result.err


def test_tis_own_files_are_kept_and_ours_are_used(npu_studio, tiny, tmp_path):
    theirs = [tmp_path / name for name in ("net.bin", "io_1.bin", "out.bin")]
    for path in theirs:
        path.write_bytes(bytes(range(99)))
    refused = npu_studio("run", "infer.txt")
    assert refused.status == 1 and "TI's importer" in refused.err
    for config in ("import.txt", "infer.txt", "infer.txt"):
        report = npu_studio("run", config, "--json").json
    assert report["simulation"]["raw_output"] == str(tmp_path / "out.bin.npu")
    assert all(path.read_bytes() == bytes(range(99)) for path in theirs)


def test_a_list_runs_each_config(npu_studio, tiny, tmp_path):
    lines = "1 import.txt\n1 infer.txt\n1 infer.txt --numFrames 1\n0\n1 nowhere.txt\n"
    (tmp_path / "config_list.txt").write_text(lines)
    reports = npu_studio("run", "config_list.txt", "--out", "o", "--json").json
    assert [len(report["samples"]) for report in reports] == [3, 2, 1]


def test_overrides_are_for_tidl_configs_alone(npu_studio, tiny):
    assert npu_studio("run", "tiny.onnx", "--numFrames", "1").status == 2
    assert npu_studio("run", "import.txt", "--numFrames").status == 2
    assert "numFrames" in npu_studio("run", "import.txt", "--numFrame", "1").err


def test_the_example_infers_what_its_import_simulated(npu_studio, example):
    project = example("fashion_tidl")
    classes = npu_studio("run", project, "--json").json["classification"]
    result = npu_studio("simulate", project, "--job", "inference", "--json").json
    assert [s["top"] for s in result["samples"]] == [p["quantized"] for p in classes["predictions"]]
    assert 0.75 <= result["top1"] == classes["quantized_top1"] < result["top5"]

    run = run_job(open_job(project, "inference"))
    assert run.report.layers and not any(layer.accumulated for layer in run.report.layers)
    first = run.inspect(0, 3)
    assert first.reference is None
    pixels = np.asarray(Image.open(run.report.samples[3].picture))
    np.testing.assert_allclose(first.quantized[0, 0], pixels / 256, atol=0.01)


@needs_shared
def test_squeezenet_runs_from_tis_config(npu_studio):
    (card,) = (card for card in zoo("onnx") if card["name"] == "squeezenet_fp16")
    report = npu_studio(
        *("run", SHARED / "corpus/tidl/import/tidl_import_squeezenet1.1.txt", "--out", "o"),
        *("--inputNetFile", card["folder"] / card["files"]["model"], "--inDataFormat", 0),
        *("--inMean", 104, 117, 123, "--inScale", 1, 1, 1, "--numFrames", 4),
        *("--inData", SHARED / "data/imagenet/val.txt", "--set", "sample_count=10", "--json"),
    ).json
    assert report["classification"]["float_top1"] >= 0.5
    assert report["classification"]["agreement"] >= 0.7
