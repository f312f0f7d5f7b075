"""The rules that NVIDIA's traces leave open, each on a case worked out from its C model's rule."""

import numpy as np
import pytest

from engine.net import layers
from engine.net.coding import Linear
from engine.net.finish import FloatFinish
from engine.net.nvdla.integers import Converter
from engine.net.nvdla.sdp import Alu, ElementUnit, Multiplier, Sdp, Unit
from engine.net.nvdla.tables import Slope, Table, TablePair
from engine.net.nvdla.windows import Cdp, Conv, Pdp
from tests.nvdla_layers import codes, header, operand, simulated, specified, weighted

TOP = 2**31 - 1


def through(step, *values):
    return step.apply(np.array([values], np.int64)).ravel().tolist()


def read(table, engine, *values):
    return table.read(np.array(values), engine)[0].tolist()


@pytest.mark.parametrize(
    "sdp",
    [
        Sdp(output=Converter(shift=1)),
        Sdp(bs=Unit(multiplier=Multiplier(shift=1))),
        Sdp(bn=Unit(multiplier=Multiplier(operand(2), 2))),
        Sdp(ew=ElementUnit(Multiplier(operand(1), 1))),
    ],
)
def test_every_shift_of_sdp_takes_ties_away_from_zero(sdp):
    assert sdp.apply(np.array([[-5, -3, -1, 1, 3, 5]]), Linear(1.0)).tolist() == [
        [-3, -2, -1, 1, 2, 3]
    ]


def test_a_shift_of_63_gives_zero():
    product = np.array([2**62])
    assert [Converter(shift=n).apply(product, 8).item() for n in (62, 63)] == [1, 0]


def test_conv_converts_its_input_and_not_its_padding(tmp_path):
    layer = layers.Convolution(
        **header(codes("x", (1, 1, 1, 3)), (1, 1, 1, 4)),
        **weighted(np.ones((1, 1, 1, 1), np.int8)),
        window=layers.Window(pads=(0, 1, 0, 0)),
        conv=Conv(Converter(1, 3, 1), pad_value=10, truncate=1),
        finish=Sdp(),
    )
    values = np.array([[[[0, 5, 120]]]], np.int8)  # converted: -2, 6 and, saturated, 127
    assert specified([layer], values).ravel().tolist() == [5, -1, 3, 64]
    assert simulated([layer], values, tmp_path).ravel().tolist() == [5, -1, 3, 64]


def test_conv_clamps_to_34_bits_and_after_truncating_to_32():
    assert Conv(truncate=10).truncated(np.array([2**40, -(2**40)])).tolist() == [2**23, -(2**23)]
    sums = Conv().truncated(np.array([[2**33, -(2**33)]]))
    assert Sdp(output=Converter(shift=28)).apply(sums, Linear(1.0)).tolist() == [[8, -8]]


@pytest.mark.parametrize("shift", [31, 40, 63])
def test_a_shifted_operand_saturates(shift):
    unit = Unit(Alu("sum", operand(3, -3, 0, left_shift=shift)))
    assert through(unit, -7, 7, 7) == [TOP - 7, -TOP + 6, 7]


def test_the_sum_is_clamped_only_after_the_product():
    add = Alu("sum", operand(1, left_shift=31))
    assert through(Unit(add, Multiplier(operand(1), 1)), TOP) == [TOP]
    assert through(Unit(add, Multiplier(operand(-4))), TOP) == [-TOP - 1]


def test_prelu_neither_multiplies_nor_shifts_what_is_not_negative():
    leak = Multiplier(operand(3), 2, prelu=True)
    assert through(Unit(multiplier=leak), -8, 0, 8) == [-6, 0, 8]
    assert through(ElementUnit(leak), -8, 0, 8) == [-6, 0, 8]


def test_ew_converts_its_operands_and_multiplies_first():
    converted = operand(10, converter=Converter(3, 5, 1))  # 17.5, so 18
    assert through(ElementUnit(Multiplier(converted), Alu("sum", converted)), 2) == [54]


def test_sdp_rounds_the_interpolated_value_and_cdp_only_the_step():
    table = Table(np.array([0, 10, 9, 0], np.int16), "linear", 0, 6, 1)
    assert (read(table, "sdp", 3), read(table, "cdp", 3)) == ([10], [9])


@pytest.mark.parametrize(("offset", "sdp", "cdp"), [(3, -9, -9), (0, -1, -2), (-2, -1, -1)])
def test_where_the_slope_under_an_exponential_table_starts(offset, sdp, cdp):
    table = Table(np.zeros(65, np.int16), "exp", 0, 2**20, offset, Slope(1))
    assert (read(table, "sdp", -1), read(table, "cdp", -1)) == ([sdp], [cdp])


def test_cdp_clamps_its_input_to_9_bits():
    ones = Table(np.ones(65, np.int16), "linear", 0, 64, 0)
    cdp = Cdp(Converter(scale=4), None, TablePair(ones, ones), True, Converter(shift=2))
    assert cdp.apply(np.array([[50, 100, -100]], np.int8)).tolist() == [[50, 64, -64]]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_minimum_ignores_the_padding(sign, tmp_path):
    layer = layers.Pool(
        **header(codes("x", (1, 1, 1, 3)), (1, 1, 1, 4)),
        operation="min",
        window=layers.Window((1, 2), pads=(0, 1, 0, 1)),
        finish=Pdp(),
    )
    result = simulated([layer], sign * np.array([[[[5, 9, 7]]]], np.int8), tmp_path)
    assert result.ravel().tolist() == ([5, 5, 7, 7] if sign > 0 else [-5, -9, -9, -7])


def test_registers_cannot_come_with_a_finish_whose_kernel_would_ignore_them():
    fields = header(codes("x", (1, 1, 1, 1))) | {"window": layers.Window(), "finish": FloatFinish()}
    with pytest.raises(ValueError, match="SDP"):
        layers.Convolution(**fields, **weighted(np.ones((1, 1, 1, 1), np.int8)), conv=Conv())
    with pytest.raises(ValueError, match="PDP"):
        layers.Pool(**fields, operation="min")
