"""Pruned weights, which a file stores without their zeros."""

import math

import flatbuffers
import numpy as np
import tflite

from engine.errors import InputError
from engine.graph.limits import MAX_FOLDED_ELEMENTS

_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


def stored_positions(
    sparsity: tflite.SparsityParameters, shape: tuple[int, ...], name: str
) -> np.ndarray:
    """Where each stored number lies in the flattened tensor.

    The tensor is a tree with a level for each axis, and then one for each axis that is cut into
    blocks. A level lists all its children, or only some, as compressed sparse rows do.
    """
    if math.prod(shape) > MAX_FOLDED_ELEMENTS:
        raise InputError(f"the sparse weights '{name}' have over {MAX_FOLDED_ELEMENTS:,} elements")
    damaged = InputError(f"the tensor '{name}' is damaged: its sparse indices do not fit its shape")
    order = [sparsity.TraversalOrder(i) for i in range(sparsity.TraversalOrderLength())]
    blocked = [sparsity.BlockMap(i) for i in range(sparsity.BlockMapLength())]
    if sorted(order) != list(range(len(shape) + len(blocked))):
        raise damaged
    levels = {axis: sparsity.DimMetadata(place) for place, axis in enumerate(order)}

    sizes, steps = list(shape), [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    for axis in blocked:
        block = levels[len(sizes)].DenseSize()
        if block < 1 or sizes[axis] % block:
            raise damaged
        sizes.append(block)
        steps.append(steps[axis])
        sizes[axis] //= block
        steps[axis] *= block

    positions = np.zeros(1, np.int64)
    for axis, level in levels.items():
        if level.Format() == tflite.DimensionType.DENSE:
            positions = np.add.outer(positions, steps[axis] * np.arange(sizes[axis])).ravel()
            continue
        counts = np.diff(_vector(level.ArraySegmentsType(), level.ArraySegments()))
        indices = _vector(level.ArrayIndicesType(), level.ArrayIndices())
        fits = len(counts) == len(positions) and counts.sum() == len(indices)
        if not (fits and _are_below(counts, sizes[axis] + 1) and _are_below(indices, sizes[axis])):
            raise damaged
        positions = positions.repeat(counts) + steps[axis] * indices
    return positions


def _are_below(numbers: np.ndarray, limit: int) -> bool:
    return bool(((numbers >= 0) & (numbers < limit)).all())


def _vector(kind: int, table: flatbuffers.Table) -> np.ndarray:
    vector = _VECTORS[kind]()
    vector.Init(table.Bytes, table.Pos)
    return np.array(vector.ValuesAsNumpy() if vector.ValuesLength() else [], np.int64)
