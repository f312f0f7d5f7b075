"""A Program keeps weights, biases and constant operands in its image, and not in its layers."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.layers import AnyLayer, Weighted
from engine.net.network import Network, NpuSegment
from engine.net.packing import expand, unpack, zero_code
from engine.net.program import Constants, PackedWeights, Program, Region


def _each_layer(network: Network, change: Callable[[int, AnyLayer], AnyLayer]) -> Network:
    segments, first = [], 0
    for segment in network.segments:
        if isinstance(segment, NpuSegment):
            segment = NpuSegment(
                tuple(change(n, layer) for n, layer in enumerate(segment.layers, first))
            )
        segments.append(segment)
        first += len(segment.layers)
    return replace(network, segments=tuple(segments))


def streamed_constant(layer: layers.Layer) -> np.ndarray | None:
    """The codes that a layer which is not tiled reads from the image, if any."""
    if isinstance(layer, layers.Recurrent):
        return np.concatenate([product.weights.codes for product in layer.products])
    if isinstance(layer, layers.WithOperand) and layer.constant is not None:
        return layer.constant.codes
    return None


def _with_products(layer: layers.Recurrent, codes: np.ndarray) -> layers.Recurrent:
    ends = np.cumsum([product.output.shape[1] for product in layer.products])
    products = (
        replace(product, weights=replace(product.weights, codes=part))
        for product, part in zip(layer.products, np.split(codes, ends[:-1]), strict=True)
    )
    return replace(layer, products=tuple(products))


def without_constants(network: Network) -> Network:
    def emptied(constant: layers.Constant) -> layers.Constant:
        return replace(constant, codes=np.empty(0, constant.codes.dtype))

    def strip(_: int, layer: AnyLayer) -> AnyLayer:
        if isinstance(layer, Weighted):
            return replace(
                layer, weights=emptied(layer.weights), bias=np.empty(0, layer.bias.dtype)
            )
        if isinstance(layer, layers.WithOperand) and layer.constant is not None:
            return replace(layer, constant=emptied(layer.constant))
        if isinstance(layer, layers.Recurrent):
            products = (replace(p, weights=emptied(p.weights)) for p in layer.products)
            return replace(layer, products=tuple(products))
        return layer

    return _each_layer(network, strip)


def with_constants(program: Program) -> Network:
    """The whole network again, from the program's image."""
    entries = {entry.layer: entry for entry in program.constants}

    def read(region: Region) -> np.ndarray:
        return np.ndarray(region.shape, region.dtype, program.image, region.offset, region.strides)

    def unpacked(tile: PackedWeights, entry: Constants, weights: layers.Constant) -> np.ndarray:
        shape, packed = (tile.channels, *entry.weight_shape[1:]), read(tile.region)
        if tile.sparse:
            compressed, packed = packed, np.empty(np.prod(shape), weights.codes.dtype)
            expand(compressed, packed, zero_code(weights))
        return unpack(packed, shape, program.hardware)

    def fill(number: int, layer: AnyLayer) -> AnyLayer:
        if isinstance(layer, Weighted):
            entry = entries[number]
            codes = np.concatenate([unpacked(tile, entry, layer.weights) for tile in entry.weights])
            bias = read(entry.parameters).astype(layer.bias.dtype)
            return replace(layer, weights=replace(layer.weights, codes=codes), bias=bias)
        if isinstance(layer, layers.WithOperand) and layer.constant is not None:
            codes = read(entries[number].parameters).copy()
            return replace(layer, constant=replace(layer.constant, codes=codes))
        if isinstance(layer, layers.Recurrent):
            return _with_products(layer, read(entries[number].parameters).copy())
        return layer

    return _each_layer(program.network, fill)
