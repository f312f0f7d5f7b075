"""Planning LSTM, GRU and RNN: one dense layer for the inputs of all steps, then the steps."""

import math
from typing import Any

import numpy as np
import onnx_ir as ir
from msgspec.structs import replace

from engine.graph.values import Shape, attribute, constant_input, name_of, shape_of
from engine.net import layers
from engine.net.coding import Real, Unrounded
from engine.net.finish import FloatFinish
from engine.net.layers import AnyLayer, Tensor
from engine.quantize.planning.common import Planner, float_constant, float_tensor, header
from engine.targets import recurrent as onnx
from engine.targets.operations import Operation

# An importer's note on an LSTM node: ONNX itself cannot limit the cell state.
CELL_CLIP = "npu_studio.cell_clip"

_REVERSED = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}


def recurrent(operation: Operation) -> list[AnyLayer]:
    return _Planning(operation).planned()


class _Planning:
    def __init__(self, operation: Operation) -> None:
        self._operation, (self._node,) = operation, operation.nodes
        self._reversed = _REVERSED[attribute(self._node, "direction", "forward").lower()]
        self._weights, self._feedback = self._array(onnx.WEIGHTS), self._array(onnx.FEEDBACK)
        self._steps, self._rows, _ = shape_of(self._node.inputs[0])
        directions, gates, self._size = self._feedback.shape
        bias = constant_input(self._node, onnx.BIAS)
        bias = np.zeros((directions, 2 * gates), np.float32) if bias is None else bias
        self._bias, self._feedback_bias = bias[:, :gates].copy(), bias[:, gates:].copy()
        # A GRU's reset gate can scale a part of the second bias. All the rest joins the first.
        self._resets_product = bool(attribute(self._node, "linear_before_reset", 0))
        joining = slice(0, gates - self._size * self._resets_product)
        self._bias[:, joining] += self._feedback_bias[:, joining]
        self._feedback_bias[:, joining] = 0
        self._state_shape = (directions, self._rows, self._size)
        name = name_of(self._node.outputs[0])
        self._sequence = Tensor(name, (self._steps, *self._state_shape), Real())

    def planned(self) -> list[AnyLayer]:
        sequence, last_hidden, last_cell = (self._needed(place) for place in range(3))
        planned = self._projection()
        planned.append(steps := self._recurrence(planned[-1].output, last_cell is not None))
        if last_cell is not None:
            planned += self._unpacked(steps.output, [self._steps], float_tensor(last_cell))
            if sequence is not None or last_hidden is not None:
                planned += self._unpacked(steps.output, list(range(self._steps)), self._sequence)
        if last_hidden is not None:
            planned += self._last_step(float_tensor(last_hidden))
        return planned

    def _array(self, place: int) -> np.ndarray:
        return float_constant(constant_input(self._node, place), self._operation).codes

    def _needed(self, place: int) -> ir.Value | None:
        value = self._node.outputs[place] if place < len(self._node.outputs) else None
        return value if value in self._operation.outputs else None

    def _inner(self, role: str, shape: Shape) -> Tensor:
        """A tensor that the float graph lacks, so that calibration does not look for it."""
        return Tensor(f"{self._sequence.name}~{role}", shape, Unrounded())

    def _from(self, source: Tensor, output: Tensor) -> dict[str, Any]:
        return header(self._operation, inputs=(source,), output=output)

    def _dense(
        self, source: Tensor, role: str, weights: np.ndarray, bias: np.ndarray
    ) -> layers.Dense:
        return layers.Dense(
            **self._from(source, self._inner(role, (source.shape[0], len(weights)))),
            weights=float_constant(weights, self._operation),
            bias=float_constant(bias, self._operation).codes,
            finish=FloatFinish(),
        )

    def _projection(self) -> list[AnyLayer]:
        assert self._node.inputs[0] is not None
        source, terms = float_tensor(self._node.inputs[0]), self._weights.shape[2]
        rows = self._inner("inputs", (self._steps * self._rows, terms))
        return [
            layers.Reshape(**self._from(source, rows)),
            self._dense(rows, "gates", self._weights.reshape(-1, terms), self._bias.reshape(-1)),
        ]

    def _recurrence(self, given: Tensor, gives_state: bool) -> layers.Recurrent:
        node, cell = self._node, self._operation.kind
        places = (onnx.FIRST_HIDDEN, onnx.FIRST_CELL)[: 1 + (cell == "lstm")]
        firsts = [onnx.optional_input(node, place) for place in places]
        computed = [float_tensor(v) for v in firsts if v is not None and v.const_value is None]
        unrounded = self._inner("hidden", (self._rows, self._size))
        fed = replace(unrounded, name=self._sequence.name)
        state = self._inner("state", self._state_shape)
        if len(node.outputs) == 3:
            state = replace(state, name=name_of(node.outputs[2]))
        output = self._sequence
        if gives_state:
            output = self._inner("states", (self._steps + 1, *self._state_shape))
        emit = self._from(replace(unrounded, shape=self._sequence.shape), self._sequence)
        kind: Any = cell
        return layers.Recurrent(
            **header(self._operation, inputs=(given, *computed), output=output),
            cell=kind,
            reversed=self._reversed,
            products=self._products(fed),
            starts=tuple(map(self._start, firsts)),
            state=state,
            state_limit=float(node.metadata_props.get(CELL_CLIP, 0)) or math.inf,
            feed=layers.Recode(**self._from(unrounded, fed), finish=FloatFinish()),
            emit=layers.Recode(**emit, finish=FloatFinish()),
            gives_state=gives_state,
        )

    def _products(self, fed: Tensor) -> tuple[layers.Dense, ...]:
        cuts = [slice(None)]
        if self._operation.kind == "gru" and not self._resets_product:
            cuts = [slice(0, -self._size), slice(-self._size, None)]
        return tuple(
            self._dense(fed, "recalled", weights[cut], bias[cut])
            for weights, bias in zip(self._feedback, self._feedback_bias, strict=True)
            for cut in cuts
        )

    def _start(self, value: ir.Value | None) -> np.ndarray | None:
        if value is not None and value.const_value is None:
            return None
        values = (
            np.zeros(1) if value is None or value.const_value is None else value.const_value.numpy()
        )
        return float_constant(values if values.any() else np.zeros(1), self._operation).codes

    def _unpacked(self, states: Tensor, steps: list[int], output: Tensor) -> list[AnyLayer]:
        """Some steps of both states, which then take a coding of their own."""
        part = Tensor(f"{output.name}~wide", output.shape, Unrounded())
        indices = (np.array(steps), *map(np.arange, self._state_shape))
        return [
            layers.Gather(**self._from(states, part), indices=indices),
            layers.Recode(**self._from(part, output), finish=FloatFinish()),
        ]

    def _last_step(self, output: Tensor) -> list[AnyLayer]:
        if self._steps == 1:
            return [layers.Reshape(**self._from(self._sequence, output))]
        directions = len(self._reversed)
        merged = self._inner("steps", (self._steps * directions, self._rows, self._size))
        ends = np.where(self._reversed, 0, self._steps - 1) * directions + np.arange(directions)
        indices = (ends, np.arange(self._rows), np.arange(self._size))
        return [
            layers.Reshape(**self._from(self._sequence, merged)),
            layers.Gather(**self._from(merged, output), indices=indices),
        ]


PLANNERS: dict[str, Planner] = dict.fromkeys(onnx.RECURRENT.values(), recurrent)
