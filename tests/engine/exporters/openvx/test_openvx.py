"""The application, against a stand-in runtime. That tests our C, and not any real OpenVX."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine.config.feed import Feed
from engine.exporters import openvx
from engine.exporters.source import Source
from engine.net.compiled_file import Compiled
from engine.net.decoding import Decoding
from engine.targets.target import find_target
from engine.vision.preprocess import prepare, resolve_preprocessing
from engine.vision.samples import Sample
from tests.c_programs import build, run, write_files, write_specified_sample
from tests.quantized import load_graph, network_of

STAND_IN = Path(__file__).parent / "stand_in"
LABELS = ("猫", 'a"b', "*/", "??/", "%s\\", "dog", "bird")
RNG = np.random.default_rng(0)


def export(folder, graph, weights, feed, target, mean_image=None, decoding=None, **recipe):
    """The input x takes pictures, and any other takes values."""
    weights = {name: RNG.normal(0, 0.5, shape).astype("f") for name, shape in weights.items()}
    model = load_graph(folder, graph, weights)
    steps = resolve_preprocessing(feed, "x", model.inputs["x"], mean_image)
    samples = []
    for _ in range(2):
        inputs = {name: RNG.normal(0, 1, shape).astype("f") for name, shape in model.inputs.items()}
        picture = Image.fromarray(RNG.integers(0, 256, (20, 30, 3), np.uint8))
        samples.append(inputs | {"x": prepare(picture, model.inputs["x"], steps)[None]})
    network = network_of(model, samples, target, **recipe)
    compiled = Compiled(network, {"x": steps}, LABELS, decoding=decoding)
    listed = [Sample((), inputs) for inputs in samples]
    bundle = openvx.bundle(Source("model", compiled, find_target(target), evaluation=listed))
    write_files(folder, bundle.files)
    for number, inputs in enumerate(samples):
        write_specified_sample(folder / f"test/{number}", network, inputs, bundle.outputs)
    return folder


def program_of(folder, without=("tidl_main.c", "tidl.c")):
    shutil.copytree(STAND_IN, folder, dirs_exist_ok=True)
    sources = [file for file in sorted(folder.glob("*.c")) if file.name not in without]
    return build(sources, folder / "program")


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    graph = """(float[1,3,4,6] x) => (y) {
        a = Conv(x, w)  f = Flatten(a)  logits = Gemm<transB=1>(f, d)  y = Softmax<axis=1>(logits)
    }"""
    feed = Feed(color="BGR", mean=(100, 110, 120), scale=(0.01, 0.02, 0.03))
    weights = {"w": (2, 3, 3, 3), "d": (8, 16)}
    decoding = Decoding("classification", ("y",), label_offset=1)
    return export(tmp_path_factory.mktemp("vx"), graph, weights, feed, "tda4vm", None, decoding)


def best_lines(sample):
    scores = np.load(sample / "expected/logits.npy").ravel()[1:]
    return [f"class {n}: {scores[n]:g} {LABELS[n]}" for n in np.argsort(-scores, stable=True)[:5]]


def test_a_classifier_from_pixels_to_labels(classifier):
    samples = sorted(classifier.glob("test/*"))
    result = run(program_of(classifier), "--check", *samples)
    assert result.returncode == 0, result.stdout + result.stderr
    nodes = [f"node app.{name}" for name in ("picture", "network", "decode", "rank")]
    assert result.stdout.splitlines() == [
        line
        for sample in samples
        for line in (*nodes, *best_lines(sample), f"{sample}: logits: 0 of 8 values differ")
    ]


@pytest.mark.slow
def test_everything_is_released_whichever_object_fails(classifier):
    program = program_of(classifier)
    results = [run(program, classifier / "test/0", STAND_IN_OBJECTS=str(n)) for n in range(19)]
    assert [result.returncode for result in results] == [1] * 18 + [0]
    assert all(result.stderr.endswith("OpenVX status -1\n") for result in results[:-1])


def test_a_picture_of_another_size_is_refused(classifier, tmp_path):
    (tmp_path / "pictures").mkdir()
    Image.new("RGB", (4, 6)).save(tmp_path / "pictures/x.ppm")
    result = run(program_of(classifier), tmp_path)
    assert (result.returncode, "6 wide and 4 high" in result.stderr) == (1, True)


@pytest.mark.slow
def test_two_inputs_and_outputs_in_16_bits_with_every_picture_step(tmp_path):
    graph = """(float[1,3,2,12] x, float[1,2,3,2] z) => (y, u) {
        t = Transpose<perm=[0,3,1,2]>(x)  y = Conv(t, w)  u = Add(y, z)
    }"""
    feed = Feed(layout="NHWC", focus=True, transpose=True, scale=(0.02,))
    mean = RNG.uniform(50, 150, (3, 6, 4)).astype("f")
    export(tmp_path, graph, {"w": (2, 12, 1, 1)}, feed, "int8", mean, bits=16)
    assert not (tmp_path / "tidl_main.c").exists()
    result = run(program_of(tmp_path), "--check", "--save", tmp_path, tmp_path / "test/1")
    assert result.returncode == 0, result.stdout + result.stderr
    assert {"node app.picture", "node app.encode"} < set(result.stdout.splitlines())
    expected = np.load(tmp_path / "test/1/expected/u.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "u.npy"), expected, strict=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "fault"),
    [
        ("vxReleaseScalar(&scalar);", "", "an object is not released"),
        ("self->tensors, ports", "self->tensors, ports - 1", "nothing writes a virtual tensor"),
        ("scalar, from, to}", "scalar, to, from}", "an object has the wrong type"),
        ("(self, VX_TYPE_INT32,", "(self, VX_TYPE_FLOAT32,", "not as its validator describes"),
        ("return vxVerifyGraph(graph);", "return 0;", "the graph is not verified"),
        ("if (self->graph) vxReleaseGraph(&self->graph);", "", "removed while in use"),
    ],
)
def test_the_stand_in_notices_mistakes(classifier, tmp_path, right, wrong, fault):
    folder = shutil.copytree(classifier, tmp_path / "copy")
    text = (folder / "graph.c").read_text()
    assert right in text
    (folder / "graph.c").write_text(text.replace(right, wrong))
    result = run(program_of(folder), folder / "test/0")
    assert (result.returncode, fault in result.stderr) == (70, True), result.stderr


def descriptor(source, result):
    """The stand-in's IO file, for one input and one output."""

    def side(name, shape, most):
        sizes = np.zeros((6, most), "<i4")
        sizes[:, 0] = (1,) * (6 - len(shape)) + shape
        return sizes.tobytes() + name.ljust(512 * most, b"\0")

    return np.ones(2, "<i4").tobytes() + side(b"x", source, 32) + side(b"logits", result, 128)


def test_the_variant_for_tidl_rt(classifier, tmp_path):
    program = program_of(classifier, without=("main.c", "graph.c", "kernels.c", "graphs.c"))
    net, io, sample = tmp_path / "net.bin", tmp_path / "io.bin", classifier / "test/0"
    io.write_bytes(descriptor((3, 4, 6), (8,)))
    for word, options in (("values", []), ("pixels", ["--pixels"])):
        net.write_text(word)
        (saved := tmp_path / word).mkdir()
        result = run(program, *options, net, io, sample, saved)
        assert (result.returncode, result.stdout.splitlines()) == (0, best_lines(sample))
        assert (np.load(saved / "logits.npy") == np.load(sample / "expected/logits.npy")).all()

    net.write_text("damaged")
    assert run(program, net, io, sample).stderr == "TIDL-RT failed with status -1\n"
    io.write_bytes(descriptor((6, 4, 3), (8,)))
    assert "another shape" in run(program, net, io, sample).stderr
    io.write_bytes(b"short")
    assert "another version of TIDL" in run(program, net, io, sample).stderr
