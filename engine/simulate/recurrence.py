"""The steps of a recurrent layer. Its inner layers are run by whoever calls."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.net.coding import Linear
from engine.net.finish import shift_half_away
from engine.net.layers import Dense, Recode, Recurrent
from engine.simulate import gates

Inner = Callable[[np.ndarray], np.ndarray]


class _Reals:
    """A planned layer's numbers."""

    one = 1.0
    dtype: type = np.float32

    def __init__(self, layer: Recurrent) -> None:
        self._limit = layer.state_limit

    def sigmoid(self, sums: np.ndarray) -> np.ndarray:
        return (1 + np.tanh(sums / 2)) / 2

    def tanh(self, sums: np.ndarray) -> np.ndarray:
        return np.tanh(sums)

    def tanh_of_state(self, state: np.ndarray) -> np.ndarray:
        return np.tanh(state)

    def gated(self, gate: np.ndarray, values: np.ndarray) -> np.ndarray:
        """In the units of the values."""
        return gate * values

    def updated(
        self, keep: np.ndarray, state: np.ndarray, admit: np.ndarray, candidate: np.ndarray
    ) -> np.ndarray:
        return np.clip(keep * state + admit * candidate, -self._limit, self._limit)


class _Codes(_Reals):
    """The same in 16-bit fixed point."""

    one = 2**15
    dtype = np.int64

    def __init__(self, layer: Recurrent, state: Linear) -> None:
        self._integer_bits = 15 + round(math.log2(state.scale))
        self._highest = int(min(layer.state_limit / state.scale, gates.HIGHEST))
        self._lowest = -self._highest if layer.state_limit < math.inf else gates.LOWEST

    def sigmoid(self, sums: np.ndarray) -> np.ndarray:
        return gates.sigmoid_table().take(sums - gates.LOWEST, mode="clip")

    def tanh(self, sums: np.ndarray) -> np.ndarray:
        return gates.tanh_table(gates.GATE_INTEGER_BITS).take(sums - gates.LOWEST, mode="clip")

    def tanh_of_state(self, state: np.ndarray) -> np.ndarray:
        return gates.tanh_table(self._integer_bits)[state - gates.LOWEST]

    def gated(self, gate: np.ndarray, values: np.ndarray) -> np.ndarray:
        return shift_half_away(gate * values, 15)

    def updated(
        self, keep: np.ndarray, state: np.ndarray, admit: np.ndarray, candidate: np.ndarray
    ) -> np.ndarray:
        admitted = shift_half_away(admit * candidate, 15 + self._integer_bits)
        total = self.gated(keep, state) + admitted
        return np.minimum(np.maximum(total, self._lowest), self._highest)


class _Direction(NamedTuple):
    """Each step gives the unrounded hidden state and the kept one. Gates are in ONNX's order."""

    numbers: _Reals
    feed: Inner
    products: Sequence[Inner]

    def lstm(self, given: np.ndarray, fed: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, ...]:
        numbers, size = self.numbers, cell.shape[1]
        sums = given + self.products[0](fed)
        opened = numbers.sigmoid(sums[:, : 3 * size])
        admit, show, keep = opened[:, :size], opened[:, size:-size], opened[:, -size:]
        cell = numbers.updated(keep, cell, admit, numbers.tanh(sums[:, -size:]))
        return show * numbers.tanh_of_state(cell), cell

    def gru(self, given: np.ndarray, fed: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, ...]:
        numbers, size = self.numbers, state.shape[1]
        recalled = self.products[0](fed)
        opened = numbers.sigmoid(given[:, :-size] + recalled[:, : 2 * size])
        keep, reset = opened[:, :size], opened[:, size:]
        if len(self.products) == 1:
            memory = numbers.gated(reset, recalled[:, -size:])
        else:
            memory = self.products[1](self.feed(numbers.gated(reset, state)))
        candidate = numbers.tanh(given[:, -size:] + memory)
        state = numbers.updated(keep, state, numbers.one - keep, candidate)
        return state, state

    def rnn(self, given: np.ndarray, fed: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, ...]:
        return self.numbers.tanh(given + self.products[0](fed)), state


def recur(
    layer: Recurrent, inputs: Sequence[np.ndarray], inner: Callable[[Dense | Recode], Inner]
) -> np.ndarray:
    """The codes of the layer's output. `inner` gives what runs each of the layers inside it."""
    state_coding, (directions, rows, size) = layer.state.coding, layer.output.shape[1:]
    numbers = _Codes(layer, state_coding) if isinstance(state_coding, Linear) else _Reals(layer)
    given: np.ndarray = inputs[0].astype(numbers.dtype, order="C")
    if isinstance(coding := layer.inputs[0].coding, Linear):
        given *= round(coding.scale / gates.GATE_SCALE)
    given = given.reshape(-1, rows, directions, given.shape[1] // directions)
    starts = _starts(layer, inputs)
    first_fed = layer.feed.output.coding.encode(starts[0])
    states: np.ndarray = state_coding.encode(starts[-1]).astype(numbers.dtype)
    hidden: np.ndarray = np.empty((len(given), directions, rows, size), numbers.dtype)
    feed, each = inner(layer.feed), len(layer.products) // directions
    for number, is_reversed in enumerate(layer.reversed):
        products = [inner(product) for product in layer.products[number * each :][:each]]
        step = getattr(_Direction(numbers, feed, products), layer.cell)
        fed = first_fed[number]
        for time in range(len(given))[:: -1 if is_reversed else 1]:
            hidden[time, number], states[number] = step(given[time, :, number], fed, states[number])
            fed = feed(hidden[time, number])
    result = inner(layer.emit)(hidden)
    if not layer.gives_state:
        return result
    return np.concatenate([result, layer.output.coding.encode(state_coding.decode(states))[None]])


def _starts(layer: Recurrent, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    computed = (
        t.coding.decode(codes) for t, codes in zip(layer.inputs[1:], inputs[1:], strict=True)
    )
    return [
        next(computed) if start is None else np.broadcast_to(start, layer.output.shape[1:])
        for start in layer.starts
    ]
