"""Older graphs spell a dilated convolution as space to batch, convolution, batch to space."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.importers.channels_last.source import Operator, Source

# Gives a convolution these dilations and (begin, end) paddings, if it has no window of its own.
Dilate = Callable[[Operator, list[int], list[list[int]]], Operator | None]


def with_dilations(source: Source, spread: str, collect: str, dilate: Dilate) -> Source:
    """`spread` and `collect` are the format's names for the first and the last of the three."""
    readers: dict[str | None, list[Operator]] = defaultdict(list)
    for operator in source.operators:
        for name in operator.inputs:
            readers[name].append(operator)

    def follower(operator: Operator) -> Operator | None:
        name = operator.outputs[0] if len(operator.outputs) == 1 else None
        alone = name and len(readers[name]) == 1 and name not in source.outputs
        return readers[name][0] if alone and readers[name][0].inputs[0] == name else None

    replaced: dict[str, Operator | None] = {}
    for first in source.operators:
        middle = follower(first) if first.type == spread else None
        last = middle and follower(middle)
        if middle is None or last is None or last.type != collect:
            continue
        geometry = _geometry(source, first, last)
        if geometry and (fused := dilate(middle, *geometry)):
            inputs = (first.inputs[0], *middle.inputs[1:])
            fused = replace(fused, inputs=inputs, outputs=last.outputs)
            replaced |= {first.name: None, middle.name: fused, last.name: None}
    operators = [replaced.get(operator.name, operator) for operator in source.operators]
    return replace(source, operators=[operator for operator in operators if operator])


def _geometry(
    source: Source, first: Operator, last: Operator
) -> tuple[list[int], list[list[int]]] | None:
    declared = [source.tensors.get(name or "") for name in (*first.inputs[1:], *last.inputs[1:])]
    arrays = [found.array for found in declared if found and found.array is not None]
    if [array.shape for array in arrays] != [(2,), (2, 2), (2,), (2, 2)]:
        return None
    blocks, paddings, blocks_again, crops = (array.astype(np.int64) for array in arrays)
    if not np.array_equal(blocks, blocks_again) or (crops > paddings).any():
        return None
    return blocks.tolist(), (paddings - crops).tolist()
