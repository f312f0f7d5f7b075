"""Finding, before anything is quantized, the layers that no tiling fits."""

from engine.net.hardware import Hardware
from engine.net.layers import Weighted
from engine.net.tiles import sliding_of, tile_misfit


def misfit(layer: Weighted, input_bits: int, weight_bits: int, hardware: Hardware) -> str | None:
    """Why a planned layer will not fit once it has these widths, if it will not."""
    source = layer.inputs[0].shape
    return tile_misfit(source, *sliding_of(layer), input_bits, weight_bits, hardware)
