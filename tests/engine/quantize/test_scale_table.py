"""Calibration tables in place of samples."""

import json
import struct

import pytest

import engine
from engine.errors import InputError
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.quantize.scale_table import read_scale_table
from engine.targets.target import find_target
from tests.caffe_files import input_layer, layer, write_caffe
from tests.onnx_files import random_array
from tests.shared_data import SHARED, needs_shared

NETWORK = (
    input_layer((1, 2, 4, 4))
    + layer("Convolution", "conv", "data", "convolution_param { num_output: 3 kernel_size: 1 }")
    + layer("ReLU", "relu", "conv", tops="conv")
    + layer("Dropout", "drop", "conv", tops="conv")
    + layer("Pooling", "pool", "conv", "pooling_param { pool: MAX kernel_size: 2 stride: 2 }")
    + layer("InnerProduct", "fc", "pool", "inner_product_param { num_output: 2 }", tops="scores")
)
BY_LAYER = {"data": 0.5, "conv": 8.0, "relu": 0.25, "drop": 0.25, "pool": 0.25, "fc": 2.0}
BY_TENSOR = {"data": 0.5, "conv": 0.25, "scores": 2.0}


def as_json(scales):
    return json.dumps({key: {"scale": scale, "min": 0, "max": 0} for key, scale in scales.items()})


def as_cache(scales):
    lines = [f"{key}: {struct.pack('>f', scale).hex()}\n" for key, scale in scales.items()]
    return "TRT-7202-EntropyCalibration2\n" + "".join(lines)


def written(folder, text, encoding="utf-8"):
    path = folder / "校准 table"
    path.write_bytes(text.encode(encoding))
    return path


def codings(folder, text, target="nvdla-small"):
    weights = {
        "conv": [random_array(3, 2, 1, 1), random_array(3)],
        "fc": [random_array(2, 12), random_array(2)],
    }
    model = engine.load(*write_caffe(folder, NETWORK, weights))
    recipe = Recipe(scale_table=written(folder, text))
    network = convert_model(model, find_target(target), None, recipe)
    return {each.kind: each.output.coding for each in network.layers()}


@pytest.mark.parametrize("form", [as_json, as_cache])
@pytest.mark.parametrize("scales", [BY_LAYER, BY_TENSOR])
def test_keys_are_layers_or_tensors(scales, form, tmp_path):
    found = codings(tmp_path, form(scales | {"unused": 0.0}))
    kinds = ("quantize", "convolution", "max_pool", "dense")
    assert [found[kind].scale for kind in kinds] == [0.5, 0.25, 0.25, 2.0]


def test_a_chip_with_zero_points_spends_no_codes_below_a_relu(tmp_path):
    found = codings(tmp_path, as_json(BY_LAYER), "int8")
    assert found["convolution"].limits == pytest.approx((0, 127 * 0.25))
    assert found["dense"].limits == pytest.approx((-254, 254), rel=0.01)


def test_all_missing_entries_are_named_and_a_layer_does_not_stand_in_for_its_relu(tmp_path):
    with pytest.raises(InputError, match=r"no entry for: data, (relu|drop)$"):
        codings(tmp_path, as_json({"conv": 8.0, "fc": 2.0}))


@pytest.mark.parametrize("scale", [0, -1, float("nan"), float("inf")])
def test_an_unusable_scale_is_named(scale, tmp_path):
    with pytest.raises(InputError, match=r"these do not: fc \("):
        codings(tmp_path, as_json(BY_LAYER | {"fc": scale}))


def test_the_scale_wins_over_the_range(tmp_path):
    text = '{"a": {"scale": 2, "min": -1, "max": 1}, "b": {"min": -254, "max": 3, "offset": 9}}'
    assert read_scale_table(written(tmp_path, text)) == {"a": 2.0, "b": 2.0}


@pytest.mark.parametrize("form", [as_json, as_cache])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(form, encoding, tmp_path):
    scales = {"input:0": 0.5, "(Unnamed Layer* 4) [Scale]_output": 2.0}
    text = f"\n{form(scales)}\n\n".replace("\n", " \r\n")
    assert read_scale_table(written(tmp_path, text, encoding)) == scales


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ("", "neither", None),
        ("data: 3c008912", "neither", 1),
        ("TRT-1-MinMax\n\na: 0.5", "hexadecimal", 3),
        ("TRT-1-MinMax\na: 3c008912\na: 3c008913", "'a' is given twice", 3),
        ('{"a": {"scale": 1},\n"b"}', "not valid JSON", 2),
        ('{"a": {"scale": 1}, "a": {"scale": 2}}', "'a' is given twice", None),
        ('{"a": {"scale": "1", "min": 0, "max": 1}}', "'a' needs a number", None),
        ('{"a": 0.5}', "'a' needs a number", None),
        ("[1]", "looks like", None),
    ],
)
def test_bad_content_is_located(text, message, line, tmp_path):
    path = written(tmp_path, text)
    with pytest.raises(InputError, match=message) as caught:
        read_scale_table(path)
    assert (caught.value.file, caught.value.line) == (path, line)


@needs_shared
def test_nvidias_cache_agrees_with_the_json_made_from_it():
    folder = SHARED / "corpus/nvdla/calibration"
    cache, table = (read_scale_table(next(folder.glob(f"*.{end}"))) for end in ("txt", "json"))
    assert cache["data"] == table["data"]
    assert len(set(cache.values()) & set(table.values())) > 100


def test_tengines_table(tmp_path):
    path = written(tmp_path, "data 0.040339 0\r\n\r\nconv 1/0\t2e-3  0 \r\n", "utf-8-sig")
    assert read_scale_table(path) == {"data": 0.040339, "conv 1/0": 0.002}


@pytest.mark.parametrize(
    ("entry", "message"),
    [("b 0.1", "a name, a scale and"), ("b 0.1 128", "for uint8"), ("a 0.2 0", "given twice")],
)
def test_a_bad_line_of_tengines_table_is_located(entry, message, tmp_path):
    with pytest.raises(InputError, match=message) as caught:
        read_scale_table(written(tmp_path, f"a 0.1 0\n{entry}\n"))
    assert caught.value.line == 2
