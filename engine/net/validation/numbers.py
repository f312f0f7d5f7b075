"""Codings, constants and finishes."""

from collections.abc import Iterator

import numpy as np

from engine.graph.values import Shape
from engine.net import layers
from engine.net.coding import Coding, Linear, Logarithmic, PerChannel, Real
from engine.net.finish import DoubleRescale, FloatFinish, IntegerFinish, Rescale
from engine.net.nvdla.sdp import ElementUnit, Operand, Sdp, Unit
from engine.net.nvdla.tables import TablePair
from engine.net.nvdla.windows import Pdp
from engine.net.validation.rules import (
    FLOATS,
    INTEGERS,
    require,
    require_array,
    require_between,
    require_finite,
    spreads_over,
)

_LINEAR_TYPES = ("int8", "uint8", "int16", "uint16", "int32")
_FLOAT32 = np.finfo(np.float32)
_LEAST_SCALE, _LARGEST_SCALE = float(_FLOAT32.smallest_subnormal), float(_FLOAT32.max)
_INT32 = 2**31 - 1
_LONGEST_SHIFT = 62


def check_coding(coding: Coding) -> None:
    """Of a tensor or a constant on the NPU."""
    match coding:
        case Real():
            require(coding.dtype in ("float32", *INTEGERS), f"no NPU holds {coding.dtype!r}")
        case Linear():
            require(coding.dtype in _LINEAR_TYPES, f"codes cannot be of type {coding.dtype!r}")
            lowest, highest = coding.code_range
            require(lowest <= coding.zero_point <= highest, "a zero point is no code of its type")
            require(_LEAST_SCALE <= coding.scale <= _LARGEST_SCALE, "a scale is out of range")
        case Logarithmic():
            top = (coding.offset + coding.largest) / coding.steps
            require(_FLOAT32.minexp < top < _FLOAT32.maxexp, "a logarithm's offset is out of range")


def check_constant(what: str, constant: layers.Constant, is_summed_as_real: bool) -> None:
    codes, coding = constant.codes, constant.coding
    require(codes.size, f"there is no number in {what}")
    if isinstance(coding, PerChannel):
        require(coding.dtype in _LINEAR_TYPES, f"codes cannot be of type {coding.dtype!r}")
        require_array("the weights' scales", coding.scales, FLOATS, codes.shape[:1])
        require_between("the weights' scales", coding.scales, 0, _LARGEST_SCALE)
    else:
        check_coding(coding)
        is_real = isinstance(coding, Real)
        require(not is_real or coding.dtype == "float32", f"{what} must be float32 or coded")
        require(is_summed_as_real or isinstance(coding, Linear), f"{what} must be linear codes")
    require_array(what, codes, [coding.dtype])


def check_finish(layer: layers.Finished) -> None:
    finish, output = layer.finish, layer.output
    if isinstance(finish, FloatFinish):
        require(finish.low <= finish.high, "its clamp ends before it starts")
        if finish.slope is not None:
            require_array("its slopes", finish.slope, ["float32"], *_by_channel(output.shape))
        return
    for tensor in (*layer.inputs, output):
        require(isinstance(tensor.coding, Linear), "it sums integers, and has no linear codes")
    assert isinstance(output.coding, Linear)
    if isinstance(finish, IntegerFinish):
        lowest, highest = output.coding.code_range
        require(lowest <= finish.low <= finish.high <= highest, "its clamp is not within its codes")
        check_rescale(finish.rescale, output.shape)
        if finish.negative is not None:
            check_rescale(finish.negative, output.shape)
        return
    require_plain_bytes(layer)
    if isinstance(finish, Pdp):
        require(isinstance(layer, layers.Pool), "PDP ends a pool, and nothing else")
        return
    is_apt = isinstance(layer, layers.Weighted | layers.Elementwise | layers.Recode)
    require(is_apt, "SDP cannot end such a layer")
    _check_sdp(finish, output.shape)


def require_plain_bytes(layer: layers.Layer) -> None:
    for coding in (tensor.coding for tensor in (*layer.inputs, layer.output)):
        is_plain = isinstance(coding, Linear) and (coding.dtype, coding.zero_point) == ("int8", 0)
        require(is_plain, "NVDLA's engines take int8 with no zero point")
    require(len(layer.output.shape) > 1, "NVDLA's engines need an axis of channels")


def _by_channel(shape: Shape) -> tuple[Shape, Shape]:
    return (1,), shape[1:2] or (1,)


def check_rescale(rescale: Rescale | DoubleRescale, scaled: Shape) -> None:
    if isinstance(rescale, DoubleRescale):
        require_array("its factors", rescale.factor, ["float64"], *_by_channel(scaled))
        require_finite("its factors", rescale.factor)
        return
    require_array("its multipliers", rescale.multiplier, ["int64"], *_by_channel(scaled))
    require_between("its multipliers", rescale.multiplier, -_INT32, _INT32)
    for shifts in (rescale.shift_up, rescale.shift_away):
        require_array("its shifts", shifts, ["int64"], rescale.multiplier.shape)
    up, away = rescale.shift_up, rescale.shift_away
    require_between("its shifts", np.concatenate([up, away, up + away]), 0, _LONGEST_SHIFT)


def _check_sdp(sdp: Sdp, shape: Shape) -> None:
    for operand in _operands(sdp):
        values = operand.values
        require_array("an operand of SDP", values, INTEGERS)
        require_between("an operand of SDP", values, -_INT32 - 1, _INT32)
        is_list = values.shape in _by_channel(shape)
        is_map = values.ndim > 1 and spreads_over(values.shape, shape)
        require(is_list or is_map, f"an operand of SDP is {values.shape}, for an output of {shape}")
    if sdp.ew is not None and sdp.ew.tables is not None:
        check_tables(sdp.ew.tables)


def _operands(sdp: Sdp) -> Iterator[Operand]:
    units: list[Unit | ElementUnit | None] = [sdp.bs, sdp.bn, sdp.ew]
    for unit in filter(None, units):
        if unit.alu is not None:
            yield unit.alu.operand
        if unit.multiplier.operand is not None:
            yield unit.multiplier.operand


def check_tables(pair: TablePair) -> None:
    for table, size in ((pair.le, 65), (pair.lo, 257)):
        require_array("a table", table.entries, INTEGERS, (size,))
        require_between("a table's entries", table.entries, -(2**15), 2**15 - 1)
