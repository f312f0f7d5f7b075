"""Finding, before anything is quantized, the layers that no tiling fits."""

from msgspec.structs import replace

from engine.compiler.tiling import Tiler
from engine.net.coding import Real
from engine.net.hardware import Hardware
from engine.net.layers import Weighted


def misfit(layer: Weighted, input_bits: int, weight_bits: int, hardware: Hardware) -> str | None:
    """Why a planned layer will not fit once it has these widths, if it will not."""
    source = replace(layer.inputs[0], coding=Real(f"int{input_bits}"))
    weights = replace(layer.weights, coding=Real(f"int{weight_bits}"))
    needed = Tiler(replace(layer, inputs=(source,), weights=weights), hardware).least_bytes()
    if needed <= hardware.local_bytes:
        return None
    return (
        f"its smallest tile, one row of one channel, needs {needed:,} bytes of "
        f"{hardware.local_name}, which has {hardware.local_bytes:,}"
    )
