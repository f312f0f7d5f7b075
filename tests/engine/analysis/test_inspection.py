import numpy as np
import pytest

from engine.analysis import channels
from engine.analysis.inspection import inspect, inspect_codes
from engine.analysis.planes import Planes
from engine.net.coding import FixedPoint, Linear, Logarithmic, PerChannel, Real
from engine.net.layers import Tensor
from tests.onnx_files import random_array


def seen(values, coding):
    return inspect(Tensor("a", values.shape, coding), coding.encode(values), values)


def test_channel_figures_match_a_plain_loop(monkeypatch):
    monkeypatch.setattr(channels, "BLOCK", 70)
    values = random_array(1, 7, 5, 6) * np.arange(1, 8, dtype=np.float32).reshape(7, 1, 1)
    result = seen(values, Linear(0.07, 3))
    errors = result.quantized.astype(np.float64) - values
    for c, (exact, error) in enumerate(zip(values[0], errors[0], strict=True)):
        figures = result.channel_errors
        assert figures.sqnr_db[c] == pytest.approx(20 * np.log10(_norm(exact) / _norm(error)))
        assert figures.share[c] == pytest.approx((_norm(error) / _norm(errors)) ** 2)
        assert abs(error.flat[figures.worst_element[c]]) == figures.largest[c] == abs(error).max()
        assert result.reference_ranges[c].tolist() == [exact.min(), exact.max()]
    assert result.error.sqnr_db == pytest.approx(20 * np.log10(_norm(values) / _norm(errors)))


def _norm(values):
    return np.linalg.norm(values.astype(np.float64).ravel())


@pytest.mark.parametrize("used", [37, 150, 201, 256])
@pytest.mark.parametrize("dequantized", [False, True])
def test_evenly_used_codes_give_a_level_histogram(used, dequantized):
    coding = Linear(0.0241, -128)
    values = coding.decode(np.arange(-128, used - 128).repeat(100))
    result = seen(values, Real() if dequantized else coding)
    assert len(set(result.quantized_counts[:-1])) == 1
    assert result.quantized_counts.sum() == values.size


@pytest.mark.parametrize("bits", [8, 16])
def test_so_do_logarithmic_codes(bits):
    coding = Logarithmic.holding(3.0, bits)
    result = seen(coding.levels[::2].repeat(50), coding)
    assert len(set(result.quantized_counts[:-1])) == 1
    assert result.bin_edges[-1] > result.axis.limits[1] > result.bin_edges[-2]


def test_linear_saturation_leaves_out_the_zeros_of_a_relu():
    values = np.float32([0, 0, 0, 0.2, 7, 255, 255.4, 256, 300, -1])
    fit = seen(values, Linear(1.0, -128)).saturation
    assert (fit.below, fit.above, fit.at_limit, fit.zeroed) == (1, 2, 4, 2)
    assert (fit.codes_used, fit.codes_available) == (3, 256)


def test_logarithmic_saturation():
    values = np.float32([4, 4.05, 4.2, -9, 3.8, 1e-4, 0])
    fit = seen(values, Logarithmic.holding(4.0, 8)).saturation
    assert (fit.below, fit.above, fit.at_limit, fit.zeroed) == (1, 1, 4, 1)


def test_each_channel_is_held_to_its_own_scale():
    coding, values = PerChannel(np.array([1.0, 0.01])), np.float32([[2, 127], [2, -1]])
    codes = np.int8([[2, 127], [127, -100]])
    result = inspect_codes("w", coding, codes, values, Planes.of_filters((2, 2)))
    assert (result.saturation.above, result.saturation.at_limit) == (1, 2)
    np.testing.assert_allclose(result.channel_limits, [[-128, 127], [-1.28, 1.27]])
    assert (result.axis.unit, result.axis.limits) == ("steps", (-128, 127))


@pytest.mark.parametrize(
    "values",
    [
        np.float32([5e30] * 3),
        np.float32([-3e38, 3e38, 0]),
        np.zeros((2, 2), np.float32),
        np.float32(2.5).reshape(()),
    ],
)
@pytest.mark.parametrize("coding", [Real(), Linear(1e-3), FixedPoint(), Logarithmic(-100)])
def test_extreme_values_are_all_counted(values, coding):
    result = seen(values, coding)
    assert result.quantized_counts.sum() == result.reference_counts.sum() == values.size


@pytest.mark.parametrize("dtype", ["int64", "bool"])
def test_indices_and_masks(dtype):
    result = seen(np.arange(12).reshape(3, 4).astype(dtype), Real(dtype))
    assert result.saturation is None and result.quantized_counts.sum() == 12
    assert not result.picture("difference", 0).any()


def test_the_scatter_plot_keeps_a_lone_outlier_of_error():
    values, coding = random_array(1, 4, 200, 200), Linear(0.05)
    codes = coding.encode(values)
    codes.flat[123_457] += 9
    result = inspect(Tensor("a", values.shape, coding), codes, values)
    assert 123_457 in result.scatter and len(result.scatter) < 3000


@pytest.mark.parametrize("shape", [(4, 6, 3, 2), (5, 12), (3, 1, 3, 3), (2, 7, 1, 1)])
def test_each_place_in_a_filters_mosaic_knows_its_index(shape):
    weights, planes = random_array(*shape), Planes.of_filters(shape)
    for (y, x), value in np.ndenumerate(planes.picture(weights, 1)):
        element = planes.element_at(y, x)
        assert weights[planes.index_of(1, element)] == value
        assert planes.place_of(element) == (y, x)
