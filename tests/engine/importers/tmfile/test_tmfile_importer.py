"""Whole tmfiles: their scales, their flaws, and what a real board made of one."""

import json
import struct

import numpy as np
import pytest

import engine
from engine.errors import InputError
from engine.importers.tmfile import records
from engine.importers.tmfile.reading import read_graph
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.targets.defaults import target_for
from tests.onnx_files import random_array
from tests.shared_data import SHARED, needs_shared
from tests.tmfiles import Tmfile, convolution, window

CORPUS = SHARED / "corpus/nvdla"
SHAPE = (1, 2, 4, 6)
CODES = np.int8([[127, -3], [40, -127]]).reshape(2, 2, 1, 1)


def quantized(activation=-1, slope=0.0):
    file = Tmfile(SHAPE, scale=0.5)
    operands = [file.constant(CODES, [0.01, 0.02]), file.constant(np.int32([8, -4]), [0.005, 0.01])]
    x = file.add("Convolution", [file.x, *operands], convolution(2, (1, 1), activation=activation))
    x = file.add("Eltwise", [file.add("ReLU", [x], {"negative_slope": slope}), file.x], {"type": 2})
    x = file.add("Pooling", [x], window((2, 2), (2, 2)))
    dense = file.constant(np.ones((3, 12), np.int8), [0.1] * 3)
    x = file.add("ReLU", [file.add("FullyConnected", [x, dense], {"output_channels": 3})])
    file.add("Reshape", [x], {"shape": [1, -1]})
    return file


def test_an_int8_file_is_a_float_graph_that_states_its_scales(tmp_path):
    model = engine.load(quantized().save(tmp_path))
    x = random_array(*SHAPE)
    mixed = np.einsum("kc,nchw->nkhw", [[1.27, -0.03], [0.8, -2.54]], x)
    mixed += np.reshape([0.04, -0.04], (2, 1, 1))
    pooled = (mixed.clip(0) + x).reshape(2, 2, 2, 3, 2).max((2, 4))
    np.testing.assert_allclose(model.run({"x": x})["reshape1:0"], [[pooled.sum() / 10] * 3], 1e-5)
    assert model.stated["x"].scales == model.stated["relu1:0"].scales == 0.5
    np.testing.assert_array_equal(model.stated["constant1"].codes, CODES)
    assert model.layers["convolution1"].inputs == ("x",)


def test_it_converts_without_samples_and_a_relu_joins_its_dense_layer(tmp_path):
    model = engine.load(quantized().save(tmp_path))
    network = convert_model(model, target_for(model.path, None, None), [], Recipe())
    (dense,) = (layer for layer in network.layers() if layer.kind == "dense")
    assert dense.sources[-1] == "relu2"
    assert dense.output.coding.scale == 0.5


def test_a_stated_faint_filter_stands_and_the_bias_that_it_spoils_gets_a_warning(tmp_path, caplog):
    file = Tmfile(SHAPE, scale=0.5)
    weights, bias = (
        file.constant(CODES, [1e-7, 0.5]),
        file.constant(np.int32([1e9, 50]), [5e-8, 0.25]),
    )
    x = file.add("Convolution", [file.x, weights, bias], convolution(2, (1, 1)))
    file.add("Pooling", [file.add("ReLU", [x])], window((2, 2)))
    engine.convert(engine.load(file.save(tmp_path)), "nvdla-small", [])
    assert "put a bias off" in caplog.text


def test_uint8_has_zero_points(tmp_path):
    file = Tmfile(SHAPE, scale=0.1, zero_point=100, dtype="uint8")
    weights = file.constant(np.uint8([0, 255, 30, 31]).reshape(2, 2, 1, 1), [0.5], zero_point=30)
    file.add("Convolution", [file.x, weights], convolution(2, (1, 1)))
    model = engine.load(file.save(tmp_path))
    result = model.run({"x": np.ones(SHAPE, np.float32)})["convolution1:0"]
    assert result[0, :, 0, 0].tolist() == [97.5, 0.5]
    assert (model.stated["x"].dtype, model.stated["x"].zero_points.item()) == ("uint8", 100)


@pytest.mark.parametrize(
    ("scales", "zero_point"),
    [([1e-37], 40_000_000), ([np.nan], 0), ([-1], 0), ([], 0), ([1] * 3, 0)],
)
def test_lost_weights_are_all_named(scales, zero_point, tmp_path):
    file = Tmfile(SHAPE, scale=0.5)
    for _ in range(2):
        weights = file.constant(CODES, scales, zero_point)
        file.add("Convolution", [file.x, weights], convolution(2, (1, 1)))
    with pytest.raises(InputError, match=r"'constant1' of layer 'convolution1'.*'constant3' of"):
        engine.load(file.save(tmp_path))


def test_a_variable_without_a_usable_scale_is_left_to_calibration(tmp_path, caplog):
    file = quantized()
    file.nodes[-2].inputs[0].scales[:] = 0
    assert "fullyconnected1:0" not in engine.load(file.save(tmp_path)).stated
    assert "'fullyconnected1:0' has scale 0" in caplog.text


@pytest.mark.parametrize(
    ("changes", "layers"),
    [({}, []), ({"activation": 0}, ["convolution1"]), ({"slope": 0.1}, ["relu1"])],
)
def test_the_checker_flags_what_the_board_gets_silently_wrong(changes, layers, tmp_path):
    problems = engine.check(engine.load(quantized(**changes).save(tmp_path)), "nvdla-small")
    errors = [problem for problem in problems if problem.severity == "error"]
    assert [problem.layer for problem in errors] == layers
    assert all("The board" in problem.fix for problem in errors)


def test_an_input_takes_any_shape_and_needs_one(tmp_path):
    file = Tmfile(())
    file.add("Sigmoid", [file.x])
    with pytest.raises(InputError, match="input 'x' has no shape"):
        engine.load(file.save(tmp_path))
    assert engine.load(file.save(tmp_path), shapes={"x": (2, 5)}).outputs == {"sigmoid1:0": (2, 5)}


def test_an_unknown_operator_can_be_checked_and_not_run(tmp_path):
    file = Tmfile(SHAPE)
    file.add("ReLU", [file.add("Region", [file.x])])
    model = engine.load(file.save(tmp_path))
    assert "region1" in [p.layer for p in engine.check(model, "int8") if p.severity == "error"]
    with pytest.raises(InputError, match=r"Region \('region1'\)"):
        model.run({"x": random_array(*SHAPE)})


def test_an_older_shorter_record_is_not_read_past_its_end():
    file = Tmfile(SHAPE)
    file.add("Eltwise", [file.x, file.x], {"type": 2, "caffe": 1})
    data = bytearray(file.bytes())
    start = data.index(struct.pack("<5i", 2, 1, 0, 0, 0))
    data[start + 12 : start + 32] = struct.pack("<5i", 2, 1, 1, 9, start + 12)
    assert read_graph(bytes(data)).nodes[-1].parameters == {"type": 2, "caffe": 1}


def test_nhwc_is_refused():
    data = bytearray(quantized().bytes())
    graphs = records.MODEL.unpack_from(data, records.HEADER.unpack_from(data)[-1])[2]
    data[struct.unpack_from("<I", data, graphs + 4)[0] + 4] = 1
    with pytest.raises(InputError, match="NHWC"):
        read_graph(bytes(data))


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("mode", ["functional", "chip"])
def test_resnet_gives_the_scores_that_a_board_printed(mode):
    board = json.loads((CORPUS / "board/expected.json").read_text(encoding="utf-8"))
    net = engine.convert(engine.load(CORPUS / "board" / board["model"]), "nvdla-small", [])
    (scores,) = net.run({"data": np.load(CORPUS / "board" / board["input"])}, mode).values()
    for label, printed in board["printed_by_board"].items():
        assert f"{scores.ravel()[int(label)]:f}" == f"{printed:f}"


@needs_shared
def test_the_float_resnet_gives_tengines_own_result():
    board = json.loads((CORPUS / "board/expected.json").read_text(encoding="utf-8"))
    model = engine.load(CORPUS / "tmfile/resnet18-cifar10-nosoftmax.tmfile")
    (scores,) = model.run({"data": np.load(CORPUS / "board" / board["input"])}).values()
    np.testing.assert_allclose(scores.ravel(), board["computed_float_twin"], atol=2e-5)


@needs_shared
def test_the_three_bad_tensors_of_a_real_file_are_named():
    with pytest.raises(InputError, match=r"'619' of .*'621' of .*'623' of ") as caught:
        engine.load(CORPUS / "tmfile/yolox_nano_relu_s_wf_int8.tmfile")
    assert str(caught.value).count(" of layer ") == 3


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(CORPUS.glob("tmfile/weightless/*")), ids=lambda p: p.stem)
def test_a_file_without_weights_can_be_checked(path):
    (declared,) = read_graph(path.read_bytes()).inputs[0].outputs
    model = engine.load(path, shapes={"*": declared.shape or (1, 3, 224, 224)})
    assert not model.has_weights
    assert all(shape and min(shape) > 0 for shape in model.outputs.values())
    assert any(problem.severity == "error" for problem in engine.check(model, "nvdla-small"))
