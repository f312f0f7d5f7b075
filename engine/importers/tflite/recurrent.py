"""TFLite's LSTM and RNN operators: one ONNX node where it can say the same, else step by step."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.events import log
from engine.graph.stated import Stated
from engine.graph.values import name_of
from engine.importers.channels_last.builder import Builder, Tensor
from engine.importers.channels_last.pieces import joined, reversed_along, unstacked
from engine.importers.channels_last.pointwise import clipped
from engine.importers.channels_last.shaping import with_new_axis
from engine.importers.channels_last.step import Step
from engine.importers.channels_last.windows import dense
from engine.importers.onnx.editing import Unsupported
from engine.importers.tflite.control import MAX_TURNS
from engine.importers.tflite.saturation import LIMITS

# Where each group of an LSTM's operands starts. Gates come as input, forget, cell, output.
_WEIGHTS, _RECURRENT, _PEEPHOLES, _BIASES, _PROJECTION, _HIDDEN, _CELL, _NORMS = (
    1, 5, 9, 12, 16, 18, 19, 20,
)  # fmt: skip
_INPUT, _FORGET, _CANDIDATE, _OUTPUT = range(4)
_ONNX_GATES = (_INPUT, _OUTPUT, _FORGET, _CANDIDATE)
_NORM_EPSILON = 1e-8

# The converter writes this limit for every Keras LSTM, which was trained without any.
_CONVERTERS_CELL_CLIP = 10


def lstm(step: Step) -> Tensor:
    step.is_finished = True
    extras = [*range(_PEEPHOLES, _BIASES), _PROJECTION, *range(_NORMS, _NORMS + 4)]
    weights = [
        step.optional(i) for i in (*range(_WEIGHTS, _PEEPHOLES), *range(_BIASES, _PROJECTION))
    ]
    limit, activation = step.option("cell_clip"), step.option("fused_activation_function")
    step.option("proj_clip")  # it means nothing without a projection
    if (
        activation == "TANH"
        and not any(map(step.optional, extras))
        and all(tensor and tensor.array is not None for tensor in weights)
        and not 0 < limit < _CONVERTERS_CELL_CLIP
    ):
        return _one_lstm_node(step, limit)
    return _unrolled(step, _lstm_cell, [step.input(_HIDDEN), step.input(_CELL)])


def rnn(step: Step) -> Tensor:
    step.is_finished = True
    if step.option("fused_activation_function") != "TANH":
        return _unrolled(step, _rnn_cell, [step.input(4)])
    b = step.builder
    constants = [_stacked(b, [step.input(index)]) for index in (1, 2)]
    constants.append(_stacked(b, [step.input(3)], zeros=True))
    return _result(step, _node(step, "RNN", constants, [step.input(4)])[0])


def lstm_both_ways(step: Step) -> list[Tensor]:
    forward, backward = [*range(1, 18), 35, 36], [*range(18, 35), 37, 38]
    return _both_ways(step, lstm, forward, backward, second_input=39)


def rnn_both_ways(step: Step) -> list[Tensor]:
    return _both_ways(step, rnn, range(1, 5), range(5, 9), second_input=9)


def _both_ways(
    step: Step,
    one_way: Callable[[Step], Tensor],
    forward: Sequence[int],
    backward: Sequence[int],
    second_input: int,
) -> list[Tensor]:
    """Two layers of one direction. The numbers are the places of their operands."""
    step.is_finished = True
    if any(step.operands[second_input + 1 :]):
        raise Unsupported("it has weights for an auxiliary input")
    if step.x.rank != 3:
        raise InputError(f"it needs a sequence with 3 axes, but gets {list(step.x.shape)}")

    def run(x: Tensor, places: Sequence[int]) -> Tensor:
        return one_way(replace(step, operands=[x, *map(step.optional, places)]))

    b, time = step.builder, [0 if step.option("time_major") else 1]
    last_first = reversed_along(b, step.optional(second_input) or step.x, time)
    results = [run(step.x, forward), reversed_along(b, run(last_first, backward), time)]
    return [joined(b, results, -1)] if step.option("merge_outputs") else results


def _one_lstm_node(step: Step, limit: float) -> Tensor:
    b = step.builder
    constants = [
        _stacked(b, [step.input(first + gate) for gate in _ONNX_GATES], zeros=first == _BIASES)
        for first in (_WEIGHTS, _RECURRENT, _BIASES)
    ]
    sequence = _node(step, "LSTM", constants, [step.input(_HIDDEN), step.input(_CELL)])[0]
    node = sequence.producer()
    if limit > 0 and node is not None:
        node.metadata_props["npu_studio.cell_clip"] = repr(limit)
        if step.results[0].coding is None and Tensor(sequence).shape[0] > limit:
            log.warning(
                "Layer '%s': LiteRT keeps this LSTM's cell within ±%g. The float reference does "
                "not, as in training, so the two differ on a sequence that reaches that limit.",
                b.layer,
                limit,
            )
    return _result(step, sequence)


def _stacked(b: Builder, gates: Sequence[Tensor], zeros: bool = False) -> ir.Value:
    """The gates' constants as one direction's. ONNX's second bias is all `zeros`."""
    if any(gate.array is None for gate in gates):
        raise Unsupported("its weights depend on the data")

    def stack(arrays: Sequence[np.ndarray | None], filler: Callable = np.zeros_like) -> np.ndarray:
        whole: np.ndarray = np.concatenate(arrays)  # type: ignore[arg-type]
        return np.concatenate([whole, filler(whole)]) if zeros else whole

    array = stack([gate.array for gate in gates])[None]
    codings = [b.codings[gate.value] for gate in gates if gate.value in b.codings]
    if len(codings) < len(gates):
        return b.constant(array)
    rows = gates[0].shape[0]
    scales = stack([np.broadcast_to(coding.scales, rows) for coding in codings], np.copy)
    zero_points = stack([np.broadcast_to(coding.zero_points, rows) for coding in codings])
    codes = stack([coding.codes for coding in codings])[None]
    return b.constant(array, coding=Stated(scales, zero_points, codings[0].dtype, 1, codes))


def _time_first(step: Step) -> ir.Value:
    b, x = step.builder, step.x
    if x.rank == 2:
        return with_new_axis(b, x, 0).value
    return b.held(x, (0, 1, 2) if step.option("time_major") else (1, 0, 2))


def _node(
    step: Step, op_type: str, constants: Sequence[ir.Value], states: Sequence[Tensor]
) -> list[ir.Value]:
    b, x = step.builder, _time_first(step)
    (_, batch, features), (_, rows, units) = Tensor(x).shape, Tensor(constants[1]).shape
    shapes = [Tensor(constant).shape for constant in constants]
    if shapes != [(1, rows, features), (1, rows, units), (1, 2 * rows)] or rows % units:
        raise InputError(f"its weights do not fit an input of shape {list(step.x.shape)}")
    names = [state.value.name for state in states]
    initial = [_initial(b, state, (1, batch, units)) for state in states]
    operands = [x, *constants, None, *initial]
    outputs = b.ops(op_type, operands, 1 + len(states), {"hidden_size": units})
    for name, state, last in zip(names, states, outputs[1:], strict=True):
        if (coding := b.codings.get(state.value)) is not None:
            b.codings[last] = Stated(coding.scales, coding.zero_points, coding.dtype)
        last.name = b.names.fresh(f"{name}/next")
    if (coding := step.results[0].coding) is not None:
        b.codings[outputs[0]] = coding
    return outputs


def _initial(b: Builder, state: Tensor, shape: tuple[int, ...]) -> ir.Value:
    """A state's zeros follow the batch size, which may have been pinned to another."""
    if state.array is None or state.array.any():
        return b.reshaped(b.held(state), shape)
    b.allowance.spend(4 * math.prod(shape))
    name, coding = state.value.name, b.codings.get(state.value)
    state.value.name = b.names.fresh(name_of(state.value))  # the new constant takes the file's name
    if coding is not None:
        codes = np.full(shape, coding.zero_points[0], coding.dtype)
        coding = Stated(coding.scales, coding.zero_points, coding.dtype, codes=codes)
    return b.constant(np.zeros(shape, np.float32), name, coding)


def _result(step: Step, sequence: ir.Value) -> Tensor:
    """From (time, direction, batch, units) to the layout of the input."""
    b, (time, *_, batch, units) = step.builder, Tensor(sequence).shape
    if step.x.rank == 2:
        return Tensor(b.reshaped(sequence, (batch, units)))
    if step.option("time_major"):
        return Tensor(b.reshaped(sequence, (time, batch, units)))
    if batch == 1:
        return Tensor(b.reshaped(sequence, (1, time, units)))
    return Tensor(b.moved("Transpose", b.reshaped(sequence, (time, batch, units)), perm=(1, 0, 2)))


Cell = Callable[[Step, Tensor, list[Tensor]], list[Tensor]]


def _unrolled(step: Step, cell: Cell, states: list[Tensor]) -> Tensor:
    b, results, sequence = step.builder, [], Tensor(_time_first(step))
    if sequence.shape[0] > MAX_TURNS:
        raise Unsupported(f"it has more than {MAX_TURNS} steps, which is too many to unroll")
    for x in unstacked(b, sequence, 0):
        states = cell(step, x, states)
        results.append(with_new_axis(b, states[0], 0))
    return _result(step, joined(b, results, 0).value)


def _activated(step: Step, x: ir.Value) -> ir.Value:
    activation = step.option("fused_activation_function")
    if activation == "TANH":
        return step.builder.op("Tanh", x)
    if activation not in LIMITS:
        raise Unsupported(f"its activation is {activation}")
    return (
        x if activation == "NONE" else clipped(step.builder, Tensor(x), *LIMITS[activation]).value
    )


def _rnn_cell(step: Step, x: Tensor, states: list[Tensor]) -> list[Tensor]:
    b = step.builder
    fresh, kept = (
        dense(b, x, step.input(1), step.input(3)),
        dense(b, states[0], step.input(2), None),
    )
    return [Tensor(_activated(step, b.op("Add", fresh, kept)))]


def _lstm_cell(step: Step, x: Tensor, states: list[Tensor]) -> list[Tensor]:
    b, hidden, cell = step.builder, states[0], states[1].value

    def gate(index: int, peeked: ir.Value) -> ir.Value:
        bias, norm = step.input(_BIASES + index), step.optional(_NORMS + index)
        fresh = dense(b, x, step.input(_WEIGHTS + index), None if norm else bias)
        total = b.op("Add", fresh, dense(b, hidden, step.input(_RECURRENT + index), None))
        peephole = None if index == _CANDIDATE else step.optional(_PEEPHOLES + min(index, 2))
        if peephole is not None:
            total = b.op("Add", total, b.op("Mul", peeked, peephole.value))
        if norm is not None:
            total = b.op("LayerNormalization", total, norm.value, bias.value, epsilon=_NORM_EPSILON)
        return _activated(step, total) if index == _CANDIDATE else b.op("Sigmoid", total)

    def limited(value: ir.Value, option: str) -> ir.Value:
        limit = step.option(option)
        return clipped(b, Tensor(value), -limit, limit).value if limit > 0 else value

    forget = gate(_FORGET, cell)
    admit = gate(_INPUT, cell) if step.optional(_WEIGHTS) else b.op("Sub", 1.0, forget)
    total = b.op("Add", b.op("Mul", forget, cell), b.op("Mul", admit, gate(_CANDIDATE, cell)))
    cell = limited(total, "cell_clip")
    output = b.op("Mul", gate(_OUTPUT, cell), _activated(step, cell))
    if (projection := step.optional(_PROJECTION)) is not None:
        projected = dense(b, Tensor(output), projection, step.optional(_PROJECTION + 1))
        output = limited(projected, "proj_clip")
    return [Tensor(output), Tensor(cell)]
