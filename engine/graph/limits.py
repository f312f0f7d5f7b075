"""The limits on a network, whatever its format. docs/limits.md lists them for users."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import onnx_ir as ir

from engine.errors import InputError
from engine.graph.values import attribute, has_static_shape, shape_of

MAX_LAYERS = 100_000
MAX_NESTING = 32
MAX_AXES = 32
MAX_ELEMENTS = 2**31 - 1  # Caffe, Tengine and LiteRT count them in 32 bits
MAX_WINDOW_STEP = 2**16  # a stride, a dilation, a padding, or the size of an LRN

# A constant that is computed at import may have this many elements, or as many as its operands.
MAX_FOLDED_ELEMENTS = 2**24

BASE_ALLOWANCE = 256 * 2**20
ALLOWANCE_PER_BYTE = 32  # 4-bit weights grow eightfold, and are then copied into other layouts

_WINDOWS = ("Conv", "ConvTranspose", "ConvInteger", "AveragePool", "LpPool", "MaxPool", "LRN")


def require_bounded(shape: Sequence[int]) -> None:
    if len(shape) > MAX_AXES:
        raise InputError(f"it needs a tensor of {len(shape)} axes, and the limit is {MAX_AXES}")
    if math.prod(max(size, 1) for size in shape) > MAX_ELEMENTS:
        limit = f"over the limit of {MAX_ELEMENTS:,} elements"
        raise InputError(f"it needs a tensor of shape {list(shape)}, which is {limit}")


def require_layer_count(count: int) -> None:
    if count > MAX_LAYERS:
        raise InputError(f"the network has more layers than the limit of {MAX_LAYERS:,}")


def require_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        limit = f"deeper than the limit of {MAX_NESTING}"
        raise InputError(f"its subgraphs or functions are nested {limit}")


def require_bounded_node(node: ir.Node) -> None:
    for value in node.outputs:
        require_bounded([size if isinstance(size, int) else 1 for size in value.shape or ()])
    if node.domain == "" and node.op_type in _WINDOWS:
        _require_bounded_window(node)


def _require_bounded_window(node: ir.Node) -> None:
    """Its result can be small, and still take endless work or a vast padded copy."""
    pads = attribute(node, "pads", ())
    steps = {name: attribute(node, name, ()) for name in ("strides", "dilations")}
    for name, sizes in (steps | {"pads": pads, "size": [attribute(node, "size", 0)]}).items():
        if max(sizes, default=0) > MAX_WINDOW_STEP:
            limit = f"and the limit is {MAX_WINDOW_STEP:,}"
            raise InputError(f"its window has {max(sizes):,} for its {name}, {limit}")
    if (x := node.inputs[0]) is not None and has_static_shape(x) and pads:
        sides = zip(shape_of(x)[2:], pads, pads[len(pads) // 2 :], strict=False)
        require_bounded([*shape_of(x)[:2], *map(sum, sides)])


class Allowance:
    """The bytes of constants that an import may make, so that a small file cannot fill memory."""

    def __init__(self, *files: Path | None) -> None:
        self._limit, self._spent = BASE_ALLOWANCE, 0
        for file in filter(None, files):
            with suppress(OSError, ValueError):  # reading it will say what is wrong
                self.earn(file.stat().st_size)

    def earn(self, stored_bytes: int) -> None:
        self._limit += ALLOWANCE_PER_BYTE * stored_bytes

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > self._limit:
            raise InputError(
                f"the network's constants unfold past the limit of {self._limit // 2**20:,} MB "
                "for a file of this size"
            )
