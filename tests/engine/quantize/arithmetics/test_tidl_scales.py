"""The scale rules, alone and against the tables of TI's compiler for the TDA4VM."""

import csv
import math
from types import SimpleNamespace

import numpy as np
import pytest

from engine.quantize.arithmetics import tidl_scales as rules
from tests.shared_data import SHARED, needs_shared

PRINTED = 2e-5  # the tables give six decimals


def compiled(*types):
    found = []
    for path in sorted((SHARED / "corpus/tidl/compiled_tda4vm").glob("*/*_scales.csv")):
        rows = list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))
        table = {
            row["layer"]: SimpleNamespace(
                **row,
                scale=float(row["tensor_scale"]),
                magnitude=max(-float(row["range_min"]), float(row["range_max"])),
                top=rules.top_of(8, signed="Unsigned" not in row["element_type"]),
            )
            for row in rows
        }
        for layer in table.values():
            layer.inputs = [table[number] for number in layer.input_layers.split()]
        found += [layer for layer in table.values() if layer.type[5:-5] in types]
    assert found
    return found


@needs_shared
def test_every_convolution_scale_is_a_shifted_product():
    for layer in compiled("Convolution"):
        scale = rules.shifted_scale(
            layer.inputs[0].scale, float(layer.weight_scale), int(layer.round_bits)
        )
        assert scale == pytest.approx(layer.scale, rel=PRINTED)


@needs_shared
def test_most_shifts_are_the_smallest_that_fits_and_the_rest_one_more():
    excess = [
        int(layer.round_bits)
        - rules.round_bits(
            layer.inputs[0].scale * float(layer.weight_scale), layer.magnitude, layer.top
        )
        for layer in compiled("Convolution")
    ]
    assert set(excess) == {0, 1}
    assert excess.count(0) / len(excess) > 0.85


@needs_shared
def test_the_bias_caps_the_weight_scale_and_some_layers_sit_on_the_cap():
    shares = [
        float(layer.weight_scale)
        / rules.weight_scale(
            math.inf, layer.inputs[0].scale, float(layer.bias_scale), layer.inputs[0].top
        )
        for layer in compiled("Convolution")
    ]
    assert max(shares) == pytest.approx(1, rel=PRINTED)
    assert sum(share > 1 - PRINTED for share in shares) >= 5


@needs_shared
def test_add_and_concat_follow_their_smallest_input_scale():
    ratios = []
    for layer in compiled("EltWise", "Concat"):
        scales = [source.scale for source in layer.inputs]
        assert round(layer.scale / min(scales), 4) in (0.5, 1, 2)
        ratios.append(
            round(rules.joined_scale(scales, layer.magnitude, layer.top) / layer.scale, 4)
        )
    assert set(ratios) == {1, 2}
    assert ratios.count(1) / len(ratios) > 0.9


@needs_shared
def test_pools_and_resizes_keep_their_scale():
    assert all(layer.scale == layer.inputs[0].scale for layer in compiled("Pooling", "Resize"))


@needs_shared
def test_float_inputs_get_a_power_of_two():
    entries = [x for x in compiled("DataConvert") if x.inputs[0].type == "TIDL_DataLayer"]
    assert len(entries) >= 5
    assert all(rules.entry_scale(x.magnitude, x.top) == x.scale for x in entries)


@pytest.mark.parametrize(
    ("sum_scale", "magnitude", "top", "shift"),
    [(4096, 8, 256, 7), (4096, 8.01, 256, 8), (4096, 8, 128, 8), (10, 1, 256, 0)],
)
def test_round_bits(sum_scale, magnitude, top, shift):
    assert rules.round_bits(sum_scale, magnitude, top) == shift


@pytest.mark.parametrize(("magnitude", "scale"), [(0.1, 20), (12.8, 20), (13, 10), (26, 5)])
def test_joined_scale(magnitude, scale):
    assert rules.joined_scale([30, 10], magnitude, 256) == scale


def test_the_bias_is_a_byte_times_one_multiplier():
    bias = rules.bias_in_sums(np.array([2.0, -2.0, 0.5, 0.001]), 64, 6400, 128)
    assert bias.tolist() == [12700, -12800, 3200, 0]
