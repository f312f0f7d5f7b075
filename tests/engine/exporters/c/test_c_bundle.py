import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import engine
import projects_examples
from engine.errors import InputError
from engine.exporters import c
from engine.exporters.c.arena import plan_arena
from engine.exporters.c.scope import scope_of
from engine.exporters.refusals import Refusals
from engine.exporters.source import Source
from engine.net.compiled_file import Compiled
from engine.pipeline.exporting import export_job
from engine.project import open_job
from tests.c_programs import assert_bundle_matches, run, write_files, write_specified_sample
from tests.quantized import load_graph, network_of, noise
from tests.random_networks import random_network
from tests.shared_data import needs_shared, zoo

EXAMPLES = Path(projects_examples.__file__).parent
RNG = np.random.default_rng(0)
WEIGHTS = {
    "w": RNG.normal(0, 0.3, (4, 3, 3, 3)).astype(np.float32),
    "v": RNG.normal(0, 0.5, (4, 4, 1, 1)).astype(np.float32),
    "b": RNG.normal(0, 0.2, 4).astype(np.float32),
    "d": RNG.normal(0, 0.5, (5, 4)).astype(np.float32),
}
CLASSIFIER = """(float[1,3,9,8] x) => (y) {
    a = Conv<pads=[1,1,1,1]>(x, w, b)  r = Relu(a)  c = Conv(r, v, b)  s = Add(c, r)
    l = LeakyRelu(s)  p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(l)  g = GlobalAveragePool(p)
    f = Flatten(g)  logits = Gemm<transB=1>(f, d)  y = Softmax<axis=1>(logits)
}"""


def exported(folder, model, target="int8", name="model", **recipe):
    samples = noise(model, 2)
    network = network_of(model, samples, target, **recipe)
    bundle = c.bundle(Source(name, Compiled(network)))
    write_files(folder, bundle.files)
    write_specified_sample(folder / "test/0", network, samples[0], bundle.outputs)
    return bundle


@pytest.mark.parametrize(
    ("target", "bits"), [pytest.param("tda4vm", 16, marks=pytest.mark.slow), ("nvdla-small", 8)]
)
def test_a_float_softmax_at_the_end_is_cut_off(tmp_path, target, bits):
    bundle = exported(tmp_path, load_graph(tmp_path, CLASSIFIER, WEIGHTS), target, bits=bits)
    assert bundle.outputs == ["logits"]
    assert "(`softmax`)" in bundle.readme.split("## Cut off")[1]
    assert_bundle_matches(tmp_path)


def test_products_softmax_and_argmax(tmp_path):
    graph = """(float[2,3,4] x, float[4,6] z) => (y, first, last) {
        m = MatMul(x, z)  s = Softmax<axis=1>(m)  t = Transpose<perm=[0,2,1]>(s)  y = MatMul(t, x)
        r = Relu(m)  first = ArgMax<axis=1>(r)  last = ArgMax<axis=-1, select_last_index=1>(r)
    }"""
    bundle = exported(tmp_path, load_graph(tmp_path, graph))
    assert bundle.outputs == ["y", "first", "last"]
    assert "Cut off" not in bundle.readme
    assert_bundle_matches(tmp_path)


def test_names_stay_text_and_the_test_program_can_fail(tmp_path):
    names = ["*/", 'a"b', "9x", "int", "卷积", "池化", "/*??/", "a_b", "A_B", "x\\\n\u202e%s"]
    nodes = " ".join(f"y{n} = Conv(x, w, b)" for n in range(len(names)))
    outputs = ", ".join(f"y{n}" for n in range(len(names)))
    load_graph(tmp_path, f"(float[1,3,4,4] x) => ({outputs}) {{ {nodes} }}", WEIGHTS)
    proto = onnx.load(tmp_path / "model.onnx")
    proto.graph.input[0].name = "输入"
    for node, output, name in zip(proto.graph.node, proto.graph.output, names, strict=True):
        node.name = node.output[0] = output.name = name
        node.input[0] = "输入"
    onnx.save(proto, tmp_path / "model.onnx")
    bundle = exported(tmp_path, engine.load(tmp_path / "model.onnx"), name="string")
    assert '/* Output "卷积": 1 x 4 x 2 x 2 */' in bundle.files["string_net.h"]
    program, sample = assert_bundle_matches(tmp_path), tmp_path / "test/0"

    expected = np.load(sample / "expected/n_9x.npy")
    np.save(
        sample / "expected/n_9x.npy",
        expected + (np.arange(16) == 3).reshape(expected.shape).astype("f"),
    )
    result = run(program, sample, tmp_path)
    assert result.returncode == 1
    assert "9x: 1 of 16 values differ" in result.stdout
    assert all(f": {name}: " in result.stdout for name in names)
    np.testing.assert_array_equal(np.load(tmp_path / "n_9x.npy"), expected, strict=True)

    (given,) = (sample / "inputs").iterdir()
    given.write_bytes(given.read_bytes()[:-1])
    result = run(program, sample)
    assert (result.returncode, "expected 48 float32 values" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (
            "(float[1,3,5,5] x) => (y) { a = Conv(x, w) h = Hardmax<axis=1>(a) y = Conv(h, v) }",
            "hardmax runs on the CPU",
        ),
        ("(float[1,3,5,5] x) => (y) { y = Hardmax<axis=1>(x) }", "hardmax runs on the CPU"),
        (
            "(float[3,1,4] x) => (y) { y = RNN<hidden_size=2>(x, into, back) }",
            "no C kernel for a layer of the kind 'rnn'",
        ),
    ],
)
def test_other_layers_are_named_and_nothing_is_written(tmp_path, graph, message):
    weights = WEIGHTS | {"into": np.ones((1, 2, 4), "f"), "back": np.ones((1, 2, 2), "f")}
    model = load_graph(tmp_path, graph, {n: w for n, w in weights.items() if f" {n}" in graph})
    net = engine.convert(model, "int8", noise(model, 1))
    with pytest.raises(InputError, match=f"(?i)cannot hold these layers. '.+': .*{message}"):
        net.export("c", tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()


def test_a_chain_needs_only_two_tensors_and_a_patch(tmp_path):
    graph = """(float[1,4,8,8] x) => (y) {
        a = Conv(x, v) b = Sigmoid(a) c = Conv(b, v) d = Conv(c, v) e = Flatten(d) y = Tanh(e)
    }"""
    model = load_graph(tmp_path, graph, {"v": WEIGHTS["v"]})
    scope = scope_of(network_of(model, noise(model, 1)), Refusals("c"))
    assert plan_arena(scope).size == 2 * 256 + 8


@pytest.mark.slow
@pytest.mark.parametrize("example", ["caffe", "detector", "nvdla", "onnx", "tflite", "tidl"])
def test_the_examples(tmp_path, example):
    job = open_job(EXAMPLES / f"fashion_{example}")
    job = job.model_copy(update={"output": tmp_path / "net.npu"})
    export_job(job, "c", tmp_path / "c")
    assert_bundle_matches(tmp_path / "c", "-O2")


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("make") and shutil.which("cc")), reason="no make or no cc")
def test_the_makefile_and_the_calls_that_firmware_must_link(tmp_path):
    model = load_graph(tmp_path, CLASSIFIER, WEIGHTS)
    engine.convert(model, "int8", noise(model, 2)).export("c", tmp_path / "c")
    subprocess.run(["make", "check"], cwd=tmp_path / "c", check=True)
    link = "cc -std=c99 -O2 -fno-stack-protector -nostdlib -r npu_runtime.c model_net.c -o all.o"
    subprocess.run(link.split(), cwd=tmp_path / "c", check=True)
    needed = subprocess.check_output(["nm", "-u", tmp_path / "c/all.o"], text=True).split()
    assert set(needed) <= {"U", "memcpy", "_GLOBAL_OFFSET_TABLE_"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "recipe"),
    [
        ("int8", {}),
        ("int8", {"bits": 16}),
        ("tda4vm", {}),
        ("tda4vm", {"bits": 16}),
        ("am68a", {"scheme": "per_channel"}),
        ("nvdla-large", {}),
    ],
)
def test_random_networks(tmp_path, target, recipe):
    held = 0
    for seed in range(7):
        folder = tmp_path / str(seed)
        folder.mkdir()
        try:
            exported(folder, random_network(folder, seed, length=6), target, **recipe)
        except InputError:
            continue
        assert_bundle_matches(folder)
        held += 1
    assert held >= 2


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    ("target", "precision"), [("int8", "8"), ("int8", "16"), ("tda4vm", "8"), ("nvdla-large", "8")]
)
def test_a_mobilenet(tmp_path, target, precision):
    cards = [card for card in zoo("tflite") if "mobilenet" in card["name"]]
    paths = [
        card["folder"] / card["files"]["model"]
        for card in cards
        if not card["inputs"][0].get("quantization")
    ]
    model = engine.load(paths[0])
    engine.convert(model, target, noise(model, 2), precision).export("c", tmp_path / "c")
    assert_bundle_matches(tmp_path / "c", "-O2")
