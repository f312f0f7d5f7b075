import numpy as np
import pytest

from engine.analysis.dumps.nnie import write_nnie_dumps
from engine.simulate.functional import Simulator
from tests.caffe_files import layer
from tests.nnie_networks import CORPUS, converted, convolution, golden_input, golden_network, named
from tests.onnx_files import random_array
from tests.shared_data import needs_shared

SAMPLE = random_array(1, 2, 3, 4)
SHAPE = (2, 2, 1, 1)
BLOBS = [random_array(*SHAPE, seed=1), np.array([0.5, -0.5])]


def dumped(network, sample, folder):
    paths = write_nnie_dumps(network, Simulator(network).trace({"data": sample}), folder / "dumps")
    assert sorted(paths) == sorted((folder / "dumps").iterdir())
    return {path.name: path.read_text().splitlines() for path in paths}


def words(lines):
    return np.array([int(line, 16) for line in lines], np.uint32).view(np.int32)


@pytest.mark.parametrize("bits", [8, 16])
def test_an_inner_result_is_dumped_before_its_reader_rounds_it(bits, tmp_path):
    text = convolution("a/1", "data", SHAPE) + convolution("b", "a/1", SHAPE)
    _, network = converted(tmp_path, text, {"a/1": BLOBS, "b": BLOBS}, SAMPLE, bits=bits)
    files, first = dumped(network, SAMPLE, tmp_path), named(network, "a/1")
    values = np.array(files["a_1_input0_2_3_4_anti_quant.float"], float)
    codes = words(files["a_1_input0_2_3_4_quant.nonlinear.hex"])
    np.testing.assert_array_equal(codes, first.inputs[0].coding.encode(SAMPLE).ravel())
    np.testing.assert_array_equal(words(files["a_1_weight.hex"]), first.weights.codes.ravel())
    weights = np.array(files["a_1_weight-anti.float"], float).reshape(2, 2)
    expected = np.trunc(4096 * (weights @ values.reshape(2, -1) + BLOBS[1][:, None])).ravel()
    assert np.abs(words(files["a_1_output0_2_3_4_quant.linear.hex"]) - expected).max() <= 1
    up, down = words(files["a_1_bias.hex"])
    assert up == -down > 0


def test_slices_concats_and_moves(tmp_path):
    text = layer("Slice", "s", "data", tops=["x", "y"]) + layer("Concat", "j", ["y", "x"])
    text += layer("Flatten", "f", "j") + layer("Softmax", "m", "f")
    sample = SAMPLE * np.array([1, 9], np.float32)[:, None, None]
    files = dumped(converted(tmp_path, text, {}, sample)[1], sample, tmp_path)
    joined = words(files["j_output0_2_3_4_quant.linear.hex"])
    np.testing.assert_array_equal(words(files["f_output0_24_1_1_quant.linear.hex"]), joined)
    np.testing.assert_array_equal(words(files["s_output1_1_3_4_quant.linear.hex"]), joined[:12])
    # The smaller input fills its own range, and not the joint one.
    assert {"7f", "ff"} & set(files["j_input1_2_3_4_quant.nonlinear.hex"])


def test_names_stay_in_the_folder_and_apart(tmp_path):
    names = ["../up", "/root", "a/b", "a_b", "A_B", "c:*?", "层" * 200, "层" * 201]
    text = "".join(layer("TanH", name, tops=f"t{i}") for i, name in enumerate(names))
    files = dumped(converted(tmp_path, text, {}, SAMPLE)[1], SAMPLE, tmp_path)
    assert len({name.casefold() for name in files}) == 3 * len(names)


@needs_shared
def test_one_layers_files_against_the_mappers(tmp_path, monkeypatch):
    name = "conv7_2_mbox_conf"
    _, network = golden_network(tmp_path, [name], golden_input(name), monkeypatch)
    files = dumped(network, golden_input(name), tmp_path)
    assert len(files) == 6
    for file, lines in files.items():
        theirs = (CORPUS / "vendor_output" / "mapper_quant" / file).read_text().splitlines()
        differing = [(float(a), float(b)) for a, b in zip(lines, theirs, strict=True) if a != b]
        # 2**-10 is a tie in its sixth digit, and the mapper prints it the other way.
        assert set(differing) <= {(-0.000976562, -0.000976563)}, file
