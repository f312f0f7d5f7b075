"""NVDLA's programs give the specification's codes on the compiled kernels."""

import numpy as np
import pytest

from engine.net import layers
from engine.net.coding import Linear
from engine.net.nvdla.integers import Converter
from engine.net.nvdla.sdp import Alu, Multiplier, Operand, Sdp, Unit
from engine.net.nvdla.windows import Conv, Pdp
from engine.simulate import kernels
from engine.simulate.kernels.base import CompiledKernel
from engine.simulate.kernels.nvdla import reduced
from engine.simulate.kernels.tables import NoKernel
from tests.nvdla_layers import codes, header, operand, specified, weighted

CHANNELS = 19


def random_unit(rng):
    def some(low, high):
        return rng.integers(low, high, rng.choice([1, CHANNELS]))

    operation = str(rng.choice(["sum", "sum", "max", "min"]))
    alu = Alu(operation, Operand(some(-100, 100), int(rng.choice([0, 0, 2, 30]))))
    factors = Operand(some(rng.choice([0, 0, -9]), 40))
    multiplier = Multiplier(factors, int(rng.choice([0, 5, 6, 63])), bool(rng.random() < 0.1))
    chosen = rng.random(3) < 0.4
    return Unit(alu if chosen[0] else None, multiplier if chosen[1] else Multiplier(), chosen[2])


def test_a_reduced_program_equals_the_program():
    rng, coding, count = np.random.default_rng(0), Linear(1.0), 0
    sums = np.r_[-300:300, -(2**30), 2**30][:, None].repeat(CHANNELS, axis=1)
    for _ in range(1500):
        offset, scale, shift = rng.choice([[0, 0, 0, 7], [1, 1, 3, -3], [0, 0, 0, 2]], axis=1)
        output = Converter(int(rng.choice([0, offset])), int(scale), int(shift))
        sdp = Sdp(random_unit(rng), random_unit(rng), output=output)
        conv = Conv(truncate=int(rng.choice([0, 0, 0, 2])))
        try:
            bias, finish = reduced(sdp, 2**30, conv.truncate)
        except NoKernel:
            continue
        count += 1
        expected = sdp.apply(conv.truncated(sums), coding)
        np.testing.assert_array_equal(finish.apply(sums + bias, coding), expected, str(sdp))
    assert 200 < count < 1300


def test_a_sum_that_could_saturate_is_not_reduced():
    sdp = Sdp(Unit(Alu("sum", operand(2**14, left_shift=16))), output=Converter(shift=28))
    reduced(sdp, 2**30 - 1)
    with pytest.raises(NoKernel):
        reduced(sdp, 2**30)


def assert_compiled_and_equal(layer, rng):
    values = rng.integers(-128, 128, layer.inputs[0].shape, np.int8)
    kernel, expected = kernels.prepare(layer), specified([layer], values)
    assert isinstance(kernel, CompiledKernel)
    assert len(np.unique(expected)) > 20
    for threads in (1, 2):
        np.testing.assert_array_equal(kernel([values], threads), expected, strict=True)


@pytest.mark.parametrize("pad_value", [0, -128, 77])
def test_convolution(pad_value):
    rng = np.random.default_rng(1)
    bias = Operand(rng.integers(-9000, 9000, CHANNELS), 2)
    scaling = Multiplier(Operand(rng.integers(0, 2**15, CHANNELS)), 23)
    layer = layers.Convolution(
        **header(codes("x", (2, 5, 6, 7)), (2, CHANNELS, 6, 7)),
        **weighted(rng.integers(-128, 128, (CHANNELS, 5, 3, 3), np.int8)),
        window=layers.Window((3, 3), pads=(1, 2, 1, 0)),
        conv=Conv(pad_value=pad_value),
        finish=Sdp(Unit(Alu("sum", bias), scaling, True), Unit(Alu("min", operand(90)))),
    )
    assert_compiled_and_equal(layer, rng)


@pytest.mark.parametrize(("channels", "side"), [(1, 30), (CHANNELS, 10), (40, 120)])
@pytest.mark.parametrize("pad_value", [0, -50])
def test_average(channels, side, pad_value):
    layer = layers.Pool(
        **header(codes("x", (1, channels, side, side))),
        operation="average",
        window=layers.Window((3, 2), pads=(1, 0, 1, 1)),
        finish=Pdp(2**16 // 2, 2**16 // 3, pad_value),
    )
    assert_compiled_and_equal(layer, np.random.default_rng(2))


@pytest.mark.parametrize("count", [1, CHANNELS])
@pytest.mark.parametrize("shape", [(1, CHANNELS, 4, 5), (9, CHANNELS)])
def test_sdp_alone(count, shape):
    rng = np.random.default_rng(3)
    factors, offsets = (Operand(rng.integers(-(2**15), 2**15, count)) for _ in range(2))
    units = Unit(multiplier=Multiplier(factors)), Unit(Alu("sum", offsets), relu=True)
    program = Sdp(*units, output=Converter(shift=15))
    assert_compiled_and_equal(layers.Recode(**header(codes("x", shape)), finish=program), rng)
