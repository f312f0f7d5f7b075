"""LSTM and RNN, as ONNX's operators of those names. Bottoms are [steps, streams, ...].

Caffe multiplies the state by `cont` before each step, which ONNX cannot. One node does where
`cont` is known to clear it at the start alone. Otherwise each step gets a node of its own.
"""

import math
from collections.abc import Sequence

import numpy as np
import onnx_ir as ir

from engine.graph.values import shape_of
from engine.importers.caffe.builder import Builder, check_shape, integers, known_array

MAX_SINGLE_STEPS = 1024

_LSTM_GATES = (0, 2, 1, 3)  # Caffe has input, forget, output, cell; ONNX has output before forget


def continuation_indicator(b: Builder) -> ir.Value:
    p = b.parameters("continuation_indicator")
    steps, streams = b.positive(p, "time_step"), b.positive(p, "batch_size")
    check_shape(b.layer, (steps, streams))
    b.net.allowance.spend(4 * steps * streams)
    cont = np.ones((steps, streams), np.float32)
    cont[0] = 0
    return b.constant(cont)


def lstm(b: Builder) -> list[ir.Value]:
    cell = _Cell(b, "LSTM", states=2)
    blobs = b.weights(*cell.blob_shapes(4 * cell.units))
    if b.net.weights.are_real:
        blobs = [
            np.concatenate([np.split(blob, 4)[gate] for gate in _LSTM_GATES]) for blob in blobs
        ]
    return cell.run(blobs)


def rnn(b: Builder) -> list[ir.Value]:
    cell = _Cell(b, "RNN", states=1)
    units = cell.units
    *blobs, weight, bias = b.weights(*cell.blob_shapes(units), (units, units), (units,))
    hidden, *last = cell.run(blobs)
    rows = b.reshape(hidden, (cell.steps * cell.streams, units))
    output = b.op("Tanh", b.op("Gemm", rows, weight, bias, transB=1))
    return [b.reshape(output, shape_of(hidden)), *last]


class _Cell:
    """The bottoms are x, cont, an optional static input and, if exposed, the first states.

    NNIE's networks leave `cont` out: their sequences have no breaks.
    """

    def __init__(self, b: Builder, op_type: str, states: int) -> None:
        p = b.parameters("recurrent")
        self._b, self._op_type, self._state_count = b, op_type, states
        self.units = b.positive(p, "num_output")
        self.steps, self.streams = b.shape[0], b.shape[b.axis(1)]
        self._exposed = states if p.get("expose_hidden") else 0
        given = len(b.inputs) - self._exposed
        if not 1 <= given <= 3 or len(b.layer.tops) != 1 + self._exposed:
            needed = f"{1 + self._exposed} to {3 + self._exposed} bottoms and {1 + self._exposed}"
            raise b.error(
                f"it needs {needed} tops, and has {len(b.inputs)} and {len(b.layer.tops)}"
            )
        self._cont = self._shaped(1, (self.steps, self.streams)) if given > 1 else None
        self._static = b.inputs[2] if given > 2 else None
        if self._static is not None and shape_of(self._static)[:1] != (self.streams,):
            raise b.error(f"its static bottom needs a row for each of its {self.streams} streams")
        self._state_shape = (1, self.streams, self.units)
        self._first = [self._shaped(i, self._state_shape) for i in range(given, len(b.inputs))]

    def _shaped(self, index: int, shape: tuple[int, ...]) -> ir.Value:
        found = shape_of(self._b.inputs[index])
        if found[: len(shape)] != shape or math.prod(found) != math.prod(shape):
            name = self._b.layer.bottoms[index]
            raise self._b.error(f"its bottom '{name}' is {list(found)}, and must be {list(shape)}")
        return self._b.reshape(self._b.inputs[index], shape)

    def blob_shapes(self, rows: int) -> list[tuple[int, ...]]:
        static = [] if self._static is None else [(rows, math.prod(shape_of(self._static)[1:]))]
        return [(rows, math.prod(self._b.shape[2:])), (rows,), *static, (rows, self.units)]

    def run(self, blobs: Sequence[np.ndarray]) -> list[ir.Value]:
        """The hidden state of every step, and the last states if they are exposed."""
        b = self._b
        weight, bias, *static_weight, recurrence = blobs
        b.net.allowance.spend(
            2 * bias.nbytes + (weight.nbytes + static_weight[0].nbytes if static_weight else 0)
        )
        x = b.reshape(b.x, (self.steps, self.streams, weight.shape[1]))
        if self._static is not None:
            x, weight = self._with_static(x, self._static), np.hstack([weight, *static_weight])
        operands = weight, recurrence, np.concatenate([bias, np.zeros_like(bias)])
        constants = [b.initializer(operand[None]) for operand in operands]
        cont = None if self._cont is None else known_array(self._cont)
        if self._cont is None:
            hidden, last = self._node(x, constants, self._first, self._exposed)
        elif cont is not None and not cont[0].any() and (cont[1:] == 1).all():
            hidden, last = self._node(x, constants, [], self._exposed)
        else:
            hidden, last = self._step_by_step(x, constants, self._cont)
        return [hidden, *last]

    def _with_static(self, x: ir.Value, static: ir.Value) -> ir.Value:
        b, width = self._b, math.prod(shape_of(static)[1:])
        row, shape = b.reshape(static, (1, self.streams, width)), (self.steps, self.streams, width)
        repeated = b.op("Expand", row, integers(shape), shape=shape)
        return b.op("Concat", x, repeated, shape=(*shape[:2], shape_of(x)[2] + width), axis=2)

    def _node(
        self, x: ir.Value, constants: list[ir.Value], states: list[ir.Value], kept: int
    ) -> tuple[ir.Value, list[ir.Value]]:
        steps = shape_of(x)[0]
        hidden, *last = self._b.node(
            self._op_type,
            [x, *constants, *([None, *states] if states else [])],
            [(steps, *self._state_shape), *[self._state_shape] * kept],
            {"hidden_size": self.units},
        )
        return self._b.reshape(hidden, (steps, self.streams, self.units)), last

    def _step_by_step(
        self, x: ir.Value, constants: list[ir.Value], cont: ir.Value
    ) -> tuple[ir.Value, list[ir.Value]]:
        b = self._b
        if self.steps > MAX_SINGLE_STEPS:
            raise b.error(
                f"with 'cont' as a bottom it may have {MAX_SINGLE_STEPS} steps, not {self.steps}: "
                "take 'cont' from a ContinuationIndicator, or leave it out"
            )
        cont = b.reshape(cont, (self.steps, self.streams, 1))
        states, outputs = self._first, []
        for step in range(self.steps):
            if states:
                keep = self._row(cont, step)
                states = [b.op("Mul", state, keep) for state in states]
            kept = self._exposed if step == self.steps - 1 else self._state_count
            hidden, states = self._node(self._row(x, step), constants, states, kept)
            outputs.append(hidden)
        return b.op(
            "Concat", *outputs, shape=(self.steps, self.streams, self.units), axis=0
        ), states

    def _row(self, value: ir.Value, step: int) -> ir.Value:
        bounds = map(integers, ([step], [step + 1], [0]))
        return self._b.op("Slice", value, *bounds, shape=(1, *shape_of(value)[1:]))
