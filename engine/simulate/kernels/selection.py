"""Which kernel runs a layer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from engine.net import layers
from engine.net.nvdla.windows import Pdp
from engine.simulate.kernels import moves
from engine.simulate.kernels.convolution import ConvolutionKernel
from engine.simulate.kernels.memory import has_image
from engine.simulate.kernels.nvdla import PdpAverageKernel, restated
from engine.simulate.kernels.pointwise import ElementwiseKernel, LookupKernel
from engine.simulate.kernels.pooling import PoolKernel
from engine.simulate.kernels.recurrent import RecurrentKernel
from engine.simulate.kernels.resize import ResizeKernel
from engine.simulate.kernels.tables import NoKernel

COMPILED: dict[type, Any] = {
    layers.Convolution: ConvolutionKernel,
    layers.Dense: ConvolutionKernel,
    layers.Pool: PoolKernel,
    layers.Mean: PoolKernel,
    layers.Elementwise: ElementwiseKernel,
    layers.Recode: ElementwiseKernel,
    layers.Lookup: LookupKernel,
    layers.Resize: ResizeKernel,
}
MOVES: dict[type, Any] = {
    layers.Concat: moves.concat,
    layers.Gather: moves.gather,
    layers.Pad: moves.pad,
}


def select(
    layer: layers.Layer, widest: int | None = None
) -> Callable[[Sequence[np.ndarray], int], np.ndarray]:
    if isinstance(layer, layers.Recurrent):
        return RecurrentKernel(layer, select)
    if type(layer) in COMPILED:
        with suppress(NoKernel):
            return _compiled(layer, widest)
    run = moves.by_specification
    if has_image(layer.inputs[0].shape) and has_image(layer.output.shape):
        run = MOVES.get(type(layer), run)
    return lambda inputs, threads: run(layer, inputs)


def _compiled(
    layer: layers.Layer, widest: int | None
) -> Callable[[Sequence[np.ndarray], int], np.ndarray]:
    match layer:
        case layers.Pool(operation="average", finish=Pdp()):
            return PdpAverageKernel(layer)
    layer = restated(layer)
    if widest and isinstance(layer, layers.Weighted):
        return ConvolutionKernel(layer, widest)
    return COMPILED[type(layer)](layer)
