"""The words in which the rules are stated."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np

from engine.errors import InputError
from engine.graph.limits import MAX_ELEMENTS
from engine.graph.values import Shape

INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
FLOATS = ("float32", "float64")


class Invalid(InputError):
    """What is wrong with the content of a compiled file."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Invalid(otherwise)


@contextmanager
def within(layer: str) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Invalid(error.message, layer=layer) from None


def require_shape(what: str, shape: Shape, *allowed: Shape) -> None:
    if shape not in allowed:
        needed = " or ".join(map(str, dict.fromkeys(allowed)))
        raise Invalid(f"the shape of {what} is {shape}, and must be {needed}")


def require_bounded(what: str, shape: Shape) -> None:
    """An empty axis does not excuse the others, whose strides would overflow."""
    if math.prod(max(size, 1) for size in shape) > MAX_ELEMENTS:
        raise Invalid(f"{what} is larger than the limit of {MAX_ELEMENTS:,} elements")


def require_array(what: str, array: np.ndarray, types: Collection[str], *shapes: Shape) -> None:
    """With no shapes, any will do."""
    if not any(array.dtype == name for name in types):
        raise Invalid(f"the type of {what} is {array.dtype}, and must be {' or '.join(types)}")
    if shapes:
        require_shape(what, array.shape, *shapes)


def require_between(what: str, array: np.ndarray, low: float, high: float) -> None:
    if array.size and not low <= array.min().item() <= array.max().item() <= high:
        raise Invalid(f"{what} must lie between {low:.10g} and {high:.10g}")


def require_finite(what: str, array: np.ndarray) -> None:
    if not np.isfinite(array).all():
        raise Invalid(f"there is NaN or infinity in {what}")


def spreads_over(shape: Shape, whole: Shape) -> bool:
    """Whether it broadcasts to the whole."""
    sizes = zip(shape[::-1], whole[::-1], strict=False)
    return len(shape) <= len(whole) and all(size in (1, full) for size, full in sizes)
