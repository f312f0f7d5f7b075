"""From Caffe's blobs, which layers overwrite in place, to values that are written once."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.config.prototxt_marks import REPORT
from engine.graph.names import Names
from engine.importers.caffe.network import DATA_TYPES, Layer


@dataclass(frozen=True)
class Wired:
    """A layer, with the names of the values that it reads and writes."""

    layer: Layer
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    reported: tuple[str, ...]  # the final values of the blobs that this layer marks


def is_source(layer: Layer) -> bool:
    return layer.type == "Input" or layer.type in DATA_TYPES


def wire(layers: Sequence[Layer]) -> list[Wired]:
    """The last write of a blob takes its name, and earlier ones are called `blob@layer`.

    A network input keeps its name even if it is overwritten.
    """
    aliases = _marked_spellings(layers)
    bottoms = [[aliases.get(name, name) for name in layer.bottoms] for layer in layers]
    tops = [[aliases.get(name, name) for name in layer.tops] for layer in layers]
    owners = {top: index for index, written in enumerate(tops) for top in written}
    owners |= {top: i for i, layer in enumerate(layers) if is_source(layer) for top in tops[i]}
    names = Names(owners)
    current: dict[str, str] = {}
    marked: dict[str, int] = {}
    connections = []
    for index, layer in enumerate(layers):
        _check_blobs(layer, bottoms[index], tops[index], current)
        inputs = tuple(current[bottom] for bottom in bottoms[index])
        for top in tops[index]:
            current[top] = top if owners[top] == index else names.fresh(f"{top}@{layer.name}")
        connections.append((inputs, tuple(current[top] for top in tops[index])))
        for top in layer.tops:
            if top.endswith(REPORT) and not is_source(layer):
                marked.setdefault(top, index)
    reported: dict[int, tuple[str, ...]] = {}
    for top, index in marked.items():
        reported[index] = (*reported.get(index, ()), current[top])
    return [Wired(layer, *connections[i], reported.get(i, ())) for i, layer in enumerate(layers)]


def _marked_spellings(layers: Sequence[Layer]) -> dict[str, str]:
    """Maps `x` to `x_report`, unless the file uses the two as separate blobs."""
    read = {bottom for layer in layers for bottom in layer.bottoms}
    created = {top for layer in layers for top in layer.tops if top not in layer.bottoms}
    inputs = {top for layer in layers if is_source(layer) for top in layer.tops}
    aliases = {}
    for layer in layers:
        for top in layer.tops:
            plain = top.removesuffix(REPORT)
            in_place = plain in layer.bottoms and top not in read and plain not in inputs
            if plain != top and (plain not in created or in_place):
                aliases[plain] = top
    return aliases


def _check_blobs(
    layer: Layer, bottoms: list[str], tops: list[str], written: dict[str, str]
) -> None:
    for bottom in bottoms:
        if bottom not in written:
            raise layer.error(f"its bottom '{bottom}' is not the top of any earlier layer")
    if "" in tops or len(set(tops)) < len(tops):
        raise layer.error("each of its tops needs a name of its own")
    for top in tops:
        if top in written and top not in bottoms:
            raise layer.error(f"its top '{top}' is already the top of an earlier layer")
