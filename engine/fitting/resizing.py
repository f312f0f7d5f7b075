"""Resizing by a whole factor, in other layers."""

import numpy as np
import onnx_ir as ir

from engine.fitting.sketching import (
    Proposals,
    is_on_maps,
    joined,
    make,
    pointwise,
    result_shape,
    sliced,
    source_of,
)
from engine.graph.values import attribute, constant_input, shape_of


def as_repeats(node: ir.Node) -> Proposals:
    """Nearest neighbours in their plainest form: at once, or by doubling."""
    zoom, value = _zoom(node), source_of(node)
    if zoom == (1, 1):
        yield pointwise("Identity", value)
    elif zoom and _repeats(node, zoom):
        yield _repeated(value, zoom)
        if zoom[0] == zoom[1] > 2 and zoom[0].bit_count() == 1:
            while shape_of(value) != result_shape(node):
                value = _repeated(value, (2, 2))
            yield value


def as_deconvolution(node: ir.Node) -> Proposals:
    zoom, value = _zoom(node), source_of(node)
    if zoom is None:
        return
    if _repeats(node, zoom):
        yield _spread(node, value, np.ones(zoom), zoom, [0, 0, 0, 0])
    elif attribute(node, "mode") == "linear" and _mapping(node) != "align_corners":
        taps, before, after = [], [], []
        for axis, factor in enumerate(zoom, 2):
            # A resize holds the edge's value beyond the edge, where a deconvolution has zeros.
            value = _with_doubled_edges(value, axis) if factor > 1 else value
            offsets = np.arange(-factor, 2 * factor)
            tent = 1 - np.abs(_coordinates(node, offsets, factor))
            used = offsets[tent > 1e-9]
            taps.append(tent[tent > 1e-9])
            before.append(int(factor * (factor > 1) - used[0]))
            after.append(int(used[-1] + 1 - (factor == 1)))
        yield _spread(node, value, np.outer(*taps), zoom, before + after)


def _mapping(node: ir.Node) -> str:
    return attribute(node, "coordinate_transformation_mode", "half_pixel")


def _zoom(node: ir.Node) -> tuple[int, ...] | None:
    if not is_on_maps(node):
        return None
    zoom = np.divide(result_shape(node), shape_of(node.inputs[0]))
    # A scale of 2.1 may give twice the size, and still samples elsewhere.
    scales = constant_input(node, 2)
    is_whole = not (zoom % 1).any() and (scales is None or not (scales % 1).any())
    is_plain = attribute(node, "keep_aspect_ratio_policy", "stretch") == "stretch"
    return tuple(map(int, zoom[2:])) if is_whole and is_plain else None


def _coordinates(node: ir.Node, positions: np.ndarray, factor: int) -> np.ndarray:
    """Where these output positions lie in the input."""
    match _mapping(node):
        case "asymmetric":
            return positions / factor
        case "align_corners":
            return positions * (len(positions) / factor - 1) / max(len(positions) - 1, 1)
    return (positions + 0.5) / factor - 0.5


def _repeats(node: ir.Node, zoom: tuple[int, ...]) -> bool:
    """Whether each value simply fills its own block."""
    if shape_of(node.inputs[0])[2:] == (1, 1):
        return True
    if attribute(node, "mode", "nearest") != "nearest":
        return False
    for size, factor in zip(result_shape(node)[2:], zoom, strict=True):
        exact = _coordinates(node, np.arange(size), factor)
        nearest = {
            "floor": np.floor(exact),
            "ceil": np.ceil(exact),
            "round_prefer_floor": np.ceil(exact - 0.5),
            "round_prefer_ceil": np.floor(exact + 0.5),
        }[attribute(node, "nearest_mode", "round_prefer_floor")]
        if not np.array_equal(nearest.clip(0, size // factor - 1), np.arange(size) // factor):
            return False
    return True


def _repeated(value: ir.Value, zoom: tuple[int, ...]) -> ir.Value:
    scales = np.array([1, 1, *zoom])
    return make(
        "Resize",
        [value, None, scales.astype(float)],
        tuple(scales * shape_of(value)),
        mode="nearest",
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )


def _with_doubled_edges(value: ir.Value, axis: int) -> ir.Value:
    size = shape_of(value)[axis]
    return joined([sliced(value, axis, 0, 1), value, sliced(value, axis, size - 1, size)], axis)


def _spread(
    node: ir.Node, value: ir.Value, kernel: np.ndarray, zoom: tuple[int, ...], pads: list[int]
) -> ir.Value:
    depth = shape_of(value)[1]
    return make(
        "ConvTranspose",
        [value, np.broadcast_to(kernel, (depth, 1, *kernel.shape))],
        result_shape(node),
        kernel_shape=list(kernel.shape),
        strides=list(zoom),
        pads=pads,
        group=depth,
    )
