"""Recurrent layers, with their products prepared once for all steps."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.net.finish import IntegerFinish
from engine.net.layers import Dense, Layer, Recode, Recurrent
from engine.simulate import specification
from engine.simulate.kernels import Kernel
from engine.simulate.kernels.memory import new_tensor
from engine.simulate.recurrence import Inner, recur


class RecurrentKernel:
    def __init__(self, layer: Recurrent, select: Callable[[Layer], Kernel]) -> None:
        self._layer = layer
        self._products = {id(product): _product(product, select) for product in layer.products}

    def __call__(self, inputs: Sequence[np.ndarray], threads: int) -> np.ndarray:
        result = new_tensor(self._layer.output.shape, self._layer.output.coding.dtype)
        result[...] = recur(self._layer, inputs, self._inner)
        return result

    def _inner(self, layer: Dense | Recode) -> Inner:
        return self._products.get(id(layer)) or specification.inner(layer)


def _product(layer: Dense, select: Callable[[Layer], Kernel]) -> Inner:
    finish, coding = layer.finish, layer.inputs[0].coding
    if not isinstance(finish, IntegerFinish):
        kernel = select(layer)
        return lambda codes: kernel([codes], 1)
    # No compiled loop writes 32-bit integers. Float64 holds these sums exactly.
    weights = np.ascontiguousarray(layer.weights.codes.T, np.float64)

    def run(codes: np.ndarray) -> np.ndarray:
        sums = specification.operand(codes, coding, finish) @ weights
        return finish.apply(sums.astype(np.int64) + layer.bias, layer.output.coding)

    return run
