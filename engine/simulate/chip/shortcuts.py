"""Quicker ways to the same bytes, for a program whose first run has passed its checks."""

from collections.abc import Sequence

from msgspec.structs import replace

from engine.net import layers
from engine.net.program import AnyInstruction, Compute, Copy
from engine.simulate.kernels import Kernel
from engine.simulate.kernels.base import CompiledKernel
from engine.simulate.kernels.tabulating import BYTES, entries_from, every_code


def with_wider_tiles(instructions: Sequence[AnyInstruction]) -> dict[int, AnyInstruction]:
    """By position. Tiles of few channels waste lanes, so each joins the next of the same input."""
    kept = dict(enumerate(instructions))
    for position in range(2, len(instructions)):
        match kept.get(position - 2), kept.get(position - 1), kept[position]:
            case Compute() as first, Copy(destination=loaded), Compute() as second:
                if loaded == second.weights and (both := _joined(first, second)):
                    del kept[position - 2]
                    kept[position] = both
    return kept


def _joined(first: Compute, second: Compute) -> Compute | None:
    """Kernels hold their own weights, so its regions for those do not matter."""
    if first.weights is None:
        return None
    samples, channels, *rest = first.destination.shape
    whole = replace(
        first.destination, shape=(samples, channels + second.destination.shape[1], *rest)
    )
    following = replace(
        first,
        destination=whole.part(slice(None), slice(channels, None)),
        channel=first.channel + channels,
        weights=second.weights,
        parameters=second.parameters,
    )
    return replace(first, destination=whole) if second == following else None


def as_one_table(
    before: Compute, table: layers.Layer, step: Compute, layer: layers.Layer, kernel: Kernel
) -> layers.Lookup | None:
    """A step that reads only the input and the result of the table before it, as a SiLU does."""
    if not (isinstance(table, layers.Lookup) and isinstance(kernel, CompiledKernel)):
        return None
    (source,), result = before.sources, before.destination
    fits = kernel.is_flat and source.dtype in BYTES and source.buffer != result.buffer
    if not fits or set(step.sources) != {source, result}:
        return None
    codes = {source: every_code(source.dtype), result: table.table.astype(result.dtype)}
    entries = entries_from(kernel, [codes[region] for region in step.sources], layer.output)
    return layers.Lookup(**layer.header(inputs=table.inputs), table=entries)
