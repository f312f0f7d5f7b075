"""A plug-in's way from its file, through trust and import, into a compiled network."""

import json
import shutil

import numpy as np
import onnx
import pytest

import engine
from engine import cli
from engine.config.job import Job
from engine.errors import InputError
from engine.examples import EXAMPLES_FOLDER
from engine.files import read_text
from engine.fitting.checker import examine
from engine.pipeline.loading import load_model
from engine.pipeline.stubs import stub_for
from engine.plugins import trust
from engine.plugins.files import use_plugin
from engine.plugins.layer import IMPORTED_LAYERS
from engine.targets.target import find_target
from tests.caffe_files import input_layer, layer, write_caffe

PLUGIN = """\
from pathlib import Path
from engine import CustomLayer

Path(__file__).with_suffix(".ran").touch()

class Skip(CustomLayer):
    def shapes(self, inputs):
        return [inputs[0][..., :: self.attributes["step"]].shape]

    def run(self, inputs):
        x, gain = inputs
        return [x[..., :: self.attributes["step"]] * gain]
"""
X = np.random.default_rng(0).normal(size=(1, 2, 3, 8)).astype(np.float32)
GAIN = np.float32([1, 2, 3, 4])
EXPECTED = np.tanh(np.maximum(X, 0)[..., ::2] * GAIN)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("NPU_STUDIO_HOME", str(tmp_path / "home"))
    yield
    use_plugin(None)


def caffe_job(folder):
    text = input_layer(X.shape) + layer("ReLU", "before")
    text += layer("Skip", "skip", "before", "skip_param { step: 2 }") + layer("TanH", "y", "skip")
    model, weights = write_caffe(folder, text, {"skip": [GAIN]})
    return Job(model=model, weights=weights)


def onnx_job(folder):
    text = """<ir_version: 9, opset_import: ["": 17, "mine": 1]>
    net (float[1, 2, 3, 8] data) => (float[?, ?, ?, ?] y) <float[4] gain = {1, 2, 3, 4}> {
        before = Relu(data)
        skip = mine.Skip <step = 2> (before, gain)
        y = Tanh(skip)
    }"""
    onnx.save(onnx.parser.parse_model(text), folder / "net.onnx")
    return Job(model=folder / "net.onnx")


def with_plugin(job, text=PLUGIN, trusted=True):
    path = job.model.with_name("plug in.py")
    path.write_text(text, encoding="utf-8")
    if trusted:
        trust.remember(read_text(path), path)
    return job.model_copy(update={"plugins": path})


@pytest.mark.parametrize("make_job", [caffe_job, onnx_job])
def test_runs_in_float_and_gives_later_layers_their_shapes(tmp_path, make_job):
    model = load_model(with_plugin(make_job(tmp_path)))
    assert model.outputs == {"y": EXPECTED.shape}
    outputs = model.session(["before"]).run({"data": X})
    np.testing.assert_allclose(outputs["y"], EXPECTED, atol=1e-6)
    np.testing.assert_array_equal(outputs["before"], np.maximum(X, 0))


def test_a_compiled_file_holds_its_name_and_not_its_code(tmp_path):
    job, path = with_plugin(caffe_job(tmp_path)), tmp_path / "net.npu"
    engine.convert(load_model(job), "int8", [{"data": X}]).save(path)
    assert b"Skip" in path.read_bytes() and b"def run" not in path.read_bytes()
    for mode in ("functional", "chip"):
        np.testing.assert_allclose(
            engine.read(path).run({"data": X}, mode)["y"], EXPECTED, atol=0.03
        )
    use_plugin(None)
    net = engine.read(path)
    with pytest.raises(InputError, match="'skip': Skip is a custom layer, and needs the plug-in"):
        net.run({"data": X})


def test_a_script_defines_its_layers_itself(tmp_path):
    job = caffe_job(tmp_path)
    try:
        exec(PLUGIN, {"__name__": "script", "__file__": str(tmp_path / "script.py")})
        model = engine.load(job.model, job.weights)
        np.testing.assert_allclose(model.run({"data": X})["y"], EXPECTED, atol=1e-6)
    finally:
        del IMPORTED_LAYERS["Skip"]


def test_trust_is_for_one_text(tmp_path):
    with_plugin(caffe_job(tmp_path))
    job = with_plugin(caffe_job(tmp_path), PLUGIN + "# changed\n", trusted=False)
    with pytest.raises(InputError, match=r"not trusted yet.*--trust-plugins"):
        load_model(job)
    assert not list(tmp_path.glob("*.ran"))
    with trust.trusting_all():
        load_model(job)
    assert list(tmp_path.glob("*.ran"))
    assert not trust.is_trusted(read_text(job.plugins))


def test_a_survey_runs_nothing_but_knows_the_type(tmp_path):
    model = load_model(with_plugin(caffe_job(tmp_path)), run_plugin=False)
    verdicts = examine(model, find_target("int8"))
    assert verdicts.simulates and not list(tmp_path.glob("*.ran"))
    assert ["not checked" in problem.message for problem in verdicts.problems] == [True]


def test_a_plugin_counts_for_its_own_job_alone(tmp_path):
    load_model(with_plugin(caffe_job(tmp_path)))
    with pytest.raises(InputError, match=r"nothing can run these layers: Skip \('skip'\)"):
        load_model(caffe_job(tmp_path)).run({"data": X})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def run(self, inputs):", "def run(self inputs):", r"in.py:10: this is not valid Python"),
        ("import Path", "import Missing", r"in.py:1: the plug-in raised ImportError"),
        ("def run", "def walk", "defines no subclass of CustomLayer"),
        ("x, gain = inputs", "x, gain = 1 / 0", r"in.py:11: layer 'skip': Skip.run raised ZeroDiv"),
        ("x, gain = inputs", "raise SystemExit", "raised SystemExit"),
        ("x, gain = inputs", "x, gain = inputs; x += 1", "read-only"),
        ("* gain]", "[0] * gain]", r"run gave shapes \[\(2, 3, 4\)\], and the network needs"),
        ("* gain]", "* gain][0]", "run must give a list"),
        (".shape]", ".shape][0]", "shapes must give a list with a shape"),
        (".shape]", ".shape][:0]", "shapes gave 0, for 1 outputs"),
    ],
)
def test_a_faulty_plugin_is_told_where(tmp_path, old, new, message):
    job = with_plugin(caffe_job(tmp_path), PLUGIN.replace(old, new))
    with pytest.raises(InputError, match=message):
        load_model(job).run({"data": X})


@pytest.mark.parametrize("make_job", [caffe_job, onnx_job])
def test_a_completed_stub_runs(tmp_path, make_job):
    stub = stub_for(make_job(tmp_path))
    assert "reads (1, 2, 3, 8), weights (4,), and has 'step' = 2" in stub
    unfinished = 'raise NotImplementedError("return a list of one array")'
    with pytest.raises(InputError, match="NotImplementedError"):
        load_model(with_plugin(make_job(tmp_path), stub)).run({"data": X})
    done = stub.replace(unfinished, "return [x * step + weight.sum()]")
    outputs = load_model(with_plugin(make_job(tmp_path), done)).run({"data": X})
    np.testing.assert_allclose(outputs["y"], np.tanh(np.maximum(X, 0) * 2 + 10), atol=1e-6)


def test_a_stub_keeps_the_plugin_and_takes_odd_names_as_text(tmp_path):
    text = input_layer(X.shape) + layer("Skip", "known", "data", "skip_param { step: 2 }")
    odd = r"2 \"odd\"\n{type}"
    text += layer(odd, r"a\nb", "data", r'odd_param { class: "c\nd" }', "y")
    job = with_plugin(Job(model=write_caffe(tmp_path, text)[0]))
    stub = stub_for(job)
    assert stub.startswith(PLUGIN) and stub.count("(CustomLayer)") == 2
    assert load_model(with_plugin(job, stub)).outputs["y"] == X.shape


def test_a_python_layer_goes_by_its_class(tmp_path):
    fields = 'python_param { module: "layers" layer: "Doubling" param_str: "2" }'
    job = Job(
        model=write_caffe(tmp_path, input_layer(X.shape) + layer("Python", "y", "data", fields))[0]
    )
    assert "class Doubling(CustomLayer)" in stub_for(job)


def command(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        cli.main(None, [str(word) for word in words])
    return ended.value.code, capsys.readouterr()


def test_the_stub_command_replaces_no_file(tmp_path, capsys):
    for name in ("custom_layers.py", "custom_layers_2.py"):
        _, printed = command(capsys, "stub", caffe_job(tmp_path).model, "--json")
        assert json.loads(printed.out) == {"path": str(tmp_path / name)}
        assert "class Skip" in read_text(tmp_path / name)


def test_the_example_needs_the_flag_and_equals_its_plain_twin(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a compiled file's outputs go to ./build
    folder = shutil.copytree(EXAMPLES_FOLDER / "fashion_plugin", tmp_path / "example")
    status, printed = command(capsys, "run", folder)
    assert status == 1 and "--trust-plugins" in printed.err
    few = ["--set", "sample_count=2", "--trust-plugins"]
    assert command(capsys, "run", folder, *few, "--set", "calibration_count=2")[0] == 0
    (compiled,) = folder.glob("build/*.npu")
    stored = ["simulate", compiled, "--set", f"samples={folder / 'samples.txt'}", *few]
    assert "needs the plug-in" in command(capsys, *stored)[1].err
    assert command(capsys, *stored, "--set", f"plugins={folder / 'affine_channel.py'}")[0] == 0

    x = {"data": np.random.default_rng(0).random((1, 1, 28, 28))}
    custom, plain = (
        engine.load(place / "fashion.prototxt", place / "fashion.caffemodel").run(x)["prob"]
        for place in (folder, EXAMPLES_FOLDER / "fashion_caffe")
    )
    np.testing.assert_allclose(custom, plain, atol=1e-5)
