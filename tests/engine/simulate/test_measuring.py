import numpy as np
import pytest

from engine.net.coding import FixedPoint, Linear, Logarithmic, Real
from engine.simulate.kernels.measuring import count_into_bins, error_sums_now, summarize_rows
from tests.onnx_files import random_array

LENGTHS = (1, 15, 16, 17, 511, 512, 1100)


def test_rows_are_summarized_as_numpy_does():
    for length in LENGTHS:
        rows = random_array(4, length) + np.float32([[9], [-9], [0], [0]])
        rows[3, -1] = np.nan
        wide = rows.astype(np.float64)
        expected = wide.min(1), wide.max(1), wide.sum(1), (wide**2).sum(1)
        np.testing.assert_allclose(summarize_rows(rows), expected, rtol=1e-12, atol=1e-12)


def test_values_are_counted_as_numpy_does():
    for length in LENGTHS:
        values = np.round(random_array(length) * 16) / 16  # many lie on edges, and some are zero
        counts = np.zeros(64 + 16, np.int64)
        count_into_bins(values, 2, counts)
        expected = np.histogram(values[values != 0], np.arange(-32, 33) / 4)[0]
        np.testing.assert_array_equal(counts[:64], expected)
        assert counts[64:].sum() == (values == 0).sum()


def test_no_value_is_counted_outside_the_table():
    room = np.zeros(3 * 80, np.int64)
    count_into_bins(np.float32([9, -9, 1e6, -1e6]), 2, room[80:160])
    assert room[80:160].sum() == room.sum() == 4


@pytest.mark.parametrize(
    "coding",
    [Linear(0.02, 5), Linear(1e-4, 9, "uint16"), Logarithmic.holding(2, 8), FixedPoint(), Real()],
    ids=str,
)
def test_errors_are_summed_as_numpy_does(coding):
    for length in LENGTHS:
        reference = random_array(2, 3, length)
        if length == 17:
            reference[1, :, 4] = np.inf, -np.inf, np.nan
        codes = coding.encode(reference * np.float32(1.01))
        exact, actual = (
            np.nan_to_num(side, posinf=1e30, neginf=-1e30).astype(np.float64)
            for side in (reference, coding.decode(codes))
        )
        energies = [(side**2).sum() for side in (exact, actual, actual - exact)]
        expected = *energies, np.abs(actual - exact).max()
        np.testing.assert_allclose(error_sums_now(reference, codes, coding), expected, rtol=1e-12)
