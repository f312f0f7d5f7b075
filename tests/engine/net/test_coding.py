"""The edge rules of the logarithmic and fixed-point codings."""

import numpy as np
import pytest

from engine.net.coding import FixedPoint, Logarithmic
from tests.nnie_networks import golden
from tests.shared_data import needs_shared

BYTES = Logarithmic(-32)


def at(*steps):
    return np.exp2((np.array(steps) + BYTES.offset) / 16)


def test_zero_is_the_sign_alone_and_code_0_is_the_least_positive_value():
    assert BYTES.encode(np.array([0.0, -0.0, np.nan, 1e-45])).tolist() == [0x80] * 4
    codes = np.array([0x80, 0x00, 0x10, 0x90], np.uint8)
    assert BYTES.decode(codes).tolist() == [0, 0.25, 0.5, -0.5]


def test_small_values_rise_to_the_least_code_or_vanish():
    assert BYTES.encode(at(-16.01, -16, -3, 0.49, 0.51)).tolist() == [0x80, 0, 0, 0, 1]
    assert BYTES.encode(-at(-15.01, -14.99, 0, 1.49, 1.51)).tolist() == [0x80, *[0x81] * 3, 0x82]


def test_large_values_saturate():
    values = np.array([3e38, np.inf, -3e38, -np.inf])
    assert BYTES.encode(values).tolist() == [0x7F, 0x7F, 0xFF, 0xFF]
    wide = Logarithmic(-1407, 16)
    assert wide.decode(wide.encode(values)).tolist() == [1, 1, -1, -1]
    assert wide.limits == (-1, 1)


def test_a_picture_keeps_79_levels_and_loses_its_top():
    coding = Logarithmic.holding(255, 8)
    values = coding.decode(coding.encode(np.arange(256)))
    assert (len(set(values)), round(values[-1])) == (79, 245)


@pytest.mark.parametrize(("bits", "octaves", "error"), [(8, 7.9, 0.022), (16, 10.9, 0.00272)])
def test_the_relative_error_is_even_over_the_range(bits, octaves, error):
    values = np.exp2(np.linspace(-octaves, 0, 9999)) * np.resize([1, -1], 9999)
    coding = Logarithmic.holding(1, bits)
    worst = np.abs(coding.decode(coding.encode(values[100:])) / values[100:] - 1).max()
    assert 0.95 * error < worst < error


def test_all_zeros_count_as_a_millionth():
    assert Logarithmic.holding(0, 8) == Logarithmic.holding(1e-6, 8) == Logarithmic(-446)


@pytest.mark.parametrize("magnitude", [1e-44, 3.4e38])
def test_extreme_ranges_have_distinct_finite_levels(magnitude):
    levels = Logarithmic.holding(magnitude, 16).levels
    assert np.isfinite(levels).all() and len(set(levels)) == len(levels)


def test_fixed_point_truncates_toward_zero_and_saturates():
    values = np.array([1.9, -1.9, 0.99, -0.99, 4096, np.nan, 1e30, -np.inf]) / 4096
    codes = FixedPoint().encode(values)
    assert codes.tolist() == [1, -1, 0, 0, 4096, 0, 2**31 - 128, -(2**31)]
    assert FixedPoint().decode(codes)[[1, 4]].tolist() == [-1 / 4096, 1]


@needs_shared
@pytest.mark.parametrize("bits", [8, 16])
def test_every_value_and_offset_of_the_vendors_library(bits):
    arrays, total = golden("gfpq"), 0
    for case in {key.split(".")[0] for key in arrays}:
        values = arrays[f"{case}.x"]
        coding = Logarithmic.holding(0.7 if case == "clipped" else np.abs(values).max(), bits)
        assert coding.offset == arrays[f"{case}.z{bits}"]
        # Neighbouring codes lie 0.5% apart or more, so this allows only the last bits of a float.
        expected = arrays[f"{case}.y{bits}"]
        np.testing.assert_allclose(coding.decode(coding.encode(values)), expected, rtol=2e-6)
        total += values.size
    assert total == 18_265
