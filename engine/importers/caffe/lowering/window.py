"""The several ways in which Caffe states a sliding window."""

from typing import Any

from engine.importers.caffe.builder import Builder


def per_axis(b: Builder, parameters: dict[str, Any], name: str, default: int) -> list[int]:
    """A setting for each spatial axis, from one value, a list, or an `_h` and `_w` pair."""
    axes = len(b.shape) - 2
    stem = name.removesuffix("_size")
    pair = [f"{stem}_h", f"{stem}_w"]
    if any(key in parameters for key in pair):
        if name in parameters:
            raise b.error(f"it has both '{name}' and '{pair[0]}' or '{pair[1]}': keep one form")
        values = [parameters.get(key, default) for key in pair]
    else:
        stated = parameters.get(name, default)
        values = stated if isinstance(stated, list) else [stated]
        values = values * axes if len(values) == 1 else values
    if len(values) != axes:
        raise b.error(f"'{name}' has {len(values)} values, for a bottom of shape {list(b.shape)}")
    if name != "pad" and min(values) < 1:
        raise b.error(f"it needs a '{name}' of at least 1 on every axis")
    return values
