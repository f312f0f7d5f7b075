"""What a tile of a convolution or a dense layer reads, and whether the smallest one fits a chip.

A tile is some output channels of some whole rows or whole samples. Rows are cut only in tensors of
four axes.
"""

import math

from engine.graph.values import Shape
from engine.net.hardware import Hardware
from engine.net.layers import Convolution, Weighted, Window, as_image


def round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def sliding_of(layer: Weighted) -> tuple[Window, int, int]:
    """The window, the groups, and how far the input's rows are spread."""
    if isinstance(layer, Convolution):
        return layer.window, layer.groups, layer.spread[0]
    return Window(), 1, 1


def rows_read(layer: Weighted, rows: slice) -> slice:
    """Of the input, for these of the output. At least one, even if they see padding alone."""
    window, _, spread = sliding_of(layer)
    stride, top, height = window.stride[0], window.pads[0], as_image(layer.inputs[0].shape)[2]
    first = -((top - rows.start * stride) // spread)
    last = ((rows.stop - 1) * stride + window.reach[0] - 1 - top) // spread
    first = min(max(first, 0), height - 1)
    return slice(first, min(max(last, first), height - 1) + 1)


def channels_read(layer: Weighted, channels: slice) -> slice:
    groups = sliding_of(layer)[1]
    inputs, outputs = layer.inputs[0].shape[1] // groups, layer.output.shape[1] // groups
    return slice(channels.start // outputs * inputs, -(-channels.stop // outputs) * inputs)


def in_banks(size: int, hardware: Hardware) -> int:
    return round_up(round_up(size, 8), hardware.bank_bytes)


def staged_bytes(channels: int, pixels: int, itemsize: int, hardware: Hardware) -> int:
    """Of input in the local memory, where the array wants channels side by side."""
    alignment = 1 if hardware.layout == "planar" else hardware.alignment
    return pixels * round_up(channels * itemsize, alignment)


def tile_misfit(
    source: Shape,
    window: Window,
    groups: int,
    spread: int,
    input_bits: int,
    weight_bits: int,
    hardware: Hardware,
) -> str | None:
    """Why not even the smallest tile fits. It takes no weights, so a checker can ask too.

    `spread` is a transposed convolution's stride down the rows, and else 1.
    """
    _, channels, height, width = as_image(source)
    if len(source) == 4:
        height = min((window.reach[0] - 1) // spread + 1, height)
    weights = channels // groups * math.prod(window.kernel) * weight_bits // 8
    band = staged_bytes(channels // groups, height * width, input_bits // 8, hardware)
    needed = in_banks(weights, hardware) + in_banks(band, hardware)
    if needed <= hardware.local_bytes:
        return None
    return (
        f"its smallest tile, one row of one channel, needs {needed:,} bytes of "
        f"{hardware.local_name}, which has {hardware.local_bytes:,}"
    )
