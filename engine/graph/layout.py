"""Values whose axes the graph holds in another order than the user's file does."""

import json
from collections.abc import Sequence

import onnx_ir as ir

Order = tuple[int, ...]  # axis i of the value is axis order[i] of the source's tensor

_KEY = "npu_studio.order"


def plain(rank: int) -> Order:
    return tuple(range(rank))


def channels_first(rank: int) -> Order:
    return (0, rank - 1, *range(1, rank - 1)) if rank > 2 else plain(rank)


def inverse(order: Sequence[int]) -> Order:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def permuted(items: Sequence[int], order: Sequence[int]) -> tuple[int, ...]:
    return tuple(items[axis] for axis in order)


def moves_data(shape: Sequence[int], permutation: Sequence[int]) -> bool:
    """False for a transposition that only moves axes of size one, as a reshape could."""
    long_axes = [axis for axis in permutation if shape[axis] > 1]
    return long_axes != sorted(long_axes)


def order_of(value: ir.Value) -> Order | None:
    """None if the value is laid out as the source has it."""
    stored = value.metadata_props.get(_KEY)
    return None if stored is None else tuple(json.loads(stored))


def set_order(value: ir.Value, order: Order) -> None:
    if order != plain(len(order)):
        value.metadata_props[_KEY] = json.dumps(order)


def source_shape(value: ir.Value) -> tuple[int, ...] | None:
    """The shape to show the user. A size that depends on the data is -1."""
    if value.shape is None:
        return None
    shape = tuple(size if isinstance(size, int) else -1 for size in value.shape)
    order = order_of(value)
    return shape if order is None else permuted(shape, inverse(order))
