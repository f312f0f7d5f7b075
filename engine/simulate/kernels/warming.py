"""Small layers that between them use the routines which most 8-bit networks need."""

from typing import Any

import numpy as np

from engine.net import layers
from engine.net.coding import Linear, PerChannel, Real
from engine.net.finish import FloatFinish, IntegerFinish, Rescale
from engine.simulate.kernels.convolution import WINOGRAD_SIDE
from engine.simulate.kernels.native.arguments import REGISTER, WIDEST_TILE


def common_layers() -> list[layers.Layer]:
    channels = 2 * WIDEST_TILE - REGISTER  # so many take a tile of each width
    shape = (1, channels, WINOGRAD_SIDE, WINOGRAD_SIDE)
    codes, real = layers.Tensor("codes", shape, Linear(1.0)), layers.Tensor("real", shape, Real())
    names: dict[str, Any] = {"name": "warm-up", "kind": "warm-up", "sources": ()}
    coded = {**names, "inputs": (codes,), "output": codes}
    window, rescale = layers.Window((3, 3), pads=(1, 1, 1, 1)), Rescale.of(2**30, 31, 1)
    signed, rectified = (IntegerFinish(rescale, low, 127) for low in (-128, 0))

    def convolution(groups: int, finish: IntegerFinish) -> layers.Layer:
        ones = np.ones((channels, channels // groups, 3, 3), np.int8)
        weights, bias = (
            layers.Constant(ones, PerChannel(np.ones(channels))),
            np.zeros(channels, int),
        )
        return layers.Convolution(
            **coded, window=window, groups=groups, weights=weights, bias=bias, finish=finish
        )

    return [
        convolution(1, signed),
        convolution(channels, rectified),
        layers.Pool(**coded, operation="max", window=window, finish=signed),
        layers.Lookup(**coded, table=np.zeros(256, np.int8)),
        layers.Recode(**names, inputs=(real,), output=codes, finish=FloatFinish()),
        layers.Recode(**names, inputs=(codes,), output=real, finish=FloatFinish()),
    ]
