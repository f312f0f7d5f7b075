"""Pruning dense layers by the magnitude of their weights."""

import numpy as np
from msgspec.structs import replace

from engine.errors import InputError
from engine.net.layers import AnyLayer, Dense


def sparse(layer: AnyLayer, share: float) -> AnyLayer:
    """A planned dense layer with this share of its weights, the smallest, set to zero."""
    if not 0 <= share <= 1:
        raise InputError(f"sparsity must lie between 0 and 1, not {share}")
    if not isinstance(layer, Dense) or layer.kind != "dense":
        return layer
    if not (count := round(share * layer.weights.codes.size)):
        return layer
    weights = layer.weights.codes.copy()
    sizes = np.abs(weights).ravel()
    limit = np.partition(sizes, count - 1)[count - 1]
    dropped = sizes < limit
    # Among equals the first go, so that the result is the same on every machine.
    dropped[np.flatnonzero(sizes == limit)[: count - np.count_nonzero(dropped)]] = True
    weights[dropped.reshape(weights.shape)] = 0
    return replace(layer, weights=replace(layer.weights, codes=weights))
