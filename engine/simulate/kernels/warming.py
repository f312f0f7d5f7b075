"""Small layers that between them use the routines which most 8-bit networks need."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.net import layers
from engine.net.coding import Coding, FixedPoint, Linear, Logarithmic, PerChannel, Real
from engine.net.finish import DoubleRescale, Finish, FloatFinish, IntegerFinish, Rescale
from engine.simulate.kernels import measuring, prepare
from engine.simulate.kernels.convolution import WINOGRAD_SIDE
from engine.simulate.kernels.native.arguments import REGISTER, WIDEST_TILE

CHANNELS = 2 * WIDEST_TILE - REGISTER  # so many take a tile of each width
SHAPE = (1, CHANNELS, WINOGRAD_SIDE, WINOGRAD_SIDE)
WINDOW = layers.Window((3, 3), pads=(1, 1, 1, 1))
CODES, LOGARITHMS = Linear(1.0), Logarithmic(0)


def load_common_routines() -> None:
    for layer in _common_layers():
        prepare(layer)([np.zeros(t.shape, t.coding.dtype) for t in layer.inputs], 1)
    for coding in (Real(), CODES, LOGARITHMS):
        measuring.error_sums_now(np.zeros(1, np.float32), np.zeros(1, coding.dtype), coding)


def _header(source: Coding, result: Coding, inputs: int = 1, side: int = 0) -> dict[str, Any]:
    return {
        "name": "warm-up",
        "kind": "warm-up",
        "sources": (),
        "inputs": (layers.Tensor("source", SHAPE, source),) * inputs,
        "output": layers.Tensor("result", (1, CHANNELS, side, side) if side else SHAPE, result),
    }


def _convolution(coding: Coding, finish: Finish, groups: int = 1, stride: int = 1) -> layers.Layer:
    ones = np.ones((CHANNELS, CHANNELS // groups, 3, 3), np.int8)
    return layers.Convolution(
        **_header(coding, coding, side=-(-WINOGRAD_SIDE // stride)),
        window=layers.Window(WINDOW.kernel, (stride, stride), pads=WINDOW.pads),
        groups=groups,
        weights=layers.Constant(ones, PerChannel(np.ones(CHANNELS))),
        bias=np.zeros(CHANNELS, np.float32 if isinstance(finish, FloatFinish) else np.int64),
        finish=finish,
    )


def _common_layers() -> Iterator[layers.Layer]:
    rescale, coded = Rescale.of(2**30, 31, 1), _header(CODES, CODES)
    signed, rectified = (IntegerFinish(rescale, low, 127) for low in (-128, 0))
    unscaled = IntegerFinish(Rescale.of(), -128, 127)
    for finish in (signed, rectified):
        yield _convolution(CODES, finish)
    for stride in (1, 2):
        yield _convolution(CODES, rectified, CHANNELS, stride)
    yield layers.Pool(**coded, operation="max", window=WINDOW, finish=unscaled)
    yield layers.Mean(**_header(CODES, CODES, side=1), finish=signed)
    yield layers.Lookup(**coded, table=np.zeros(256, np.int8))
    yield layers.Recode(**coded, finish=IntegerFinish(DoubleRescale(np.ones(1)), -128, 127))
    alignment = (Rescale.of(2**30, 11, 1),) * 2
    yield layers.Elementwise(
        **_header(CODES, CODES, inputs=2), operation="add", alignment=alignment, finish=signed
    )
    yield _convolution(LOGARITHMS, FloatFinish(low=0.0))
    yield layers.Pool(
        **_header(LOGARITHMS, LOGARITHMS), operation="max", window=WINDOW, finish=FloatFinish()
    )
    for coding in (CODES, FixedPoint()):
        yield layers.Recode(**_header(Real(), coding), finish=FloatFinish())
        yield layers.Recode(**_header(coding, Real()), finish=FloatFinish())
