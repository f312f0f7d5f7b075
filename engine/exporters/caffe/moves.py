"""The layers that rearrange values."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from engine.exporters.caffe import windows
from engine.exporters.caffe.net import Blob, Net
from engine.exporters.refusals import Unfit
from engine.graph.values import Shape
from engine.net import layers
from engine.net.layers import Window


def reshape(net: Net, layer: layers.Reshape) -> Blob:
    return net.stored(layer.inputs[0].name)


def transpose(net: Net, layer: layers.Transpose) -> Blob:
    blob, order = net.read(layer.inputs[0]), {"order": list(layer.order)}
    return net.add("Permute", [blob], layer.output.shape, permute_param=order)


def concat(net: Net, layer: layers.Concat) -> Blob:
    blobs = list(map(net.read, layer.inputs))
    return net.add("Concat", blobs, layer.output.shape, concat_param={"axis": layer.axis})


def split(net: Net, pieces: Sequence[layers.Slice]) -> None:
    """Slices that share one tensor out among themselves become one layer."""
    shape = pieces[0].inputs[0].shape
    axes = {a for p in pieces for a, size in enumerate(p.output.shape) if size != shape[a]}
    if len(axes) != 1 or {step for piece in pieces for step in piece.steps} != {1}:
        return
    (axis,) = axes
    pieces = sorted(pieces, key=lambda piece: piece.starts[axis])
    edges = np.cumsum([0, *(piece.output.shape[axis] for piece in pieces)]).tolist()
    if edges == [*(piece.starts[axis] for piece in pieces), shape[axis]]:
        tops = _sliced(net, net.read(pieces[0].inputs[0]), axis, edges)
        for piece, top in zip(pieces, tops, strict=True):
            net.put(piece.output.name, top)


def _sliced(net: Net, blob: Blob, axis: int, edges: Sequence[int]) -> list[Blob]:
    shapes = [(*blob.shape[:axis], b - a, *blob.shape[axis + 1 :]) for a, b in pairwise(edges)]
    parameters = {"axis": axis, "slice_point": list(edges[1:-1])}
    return net.add_several("Slice", [blob], shapes, slice_param=parameters)


def lone_slice(net: Net, layer: layers.Slice) -> Blob:
    return _cut(net, net.read(layer.inputs[0]), layer.starts, layer.steps, layer.output.shape)


def _cut(net: Net, blob: Blob, starts: Shape, steps: Shape, shape: Shape) -> Blob:
    """A top that nothing reads would be an output, so a map is cut by convolutions."""
    if len(shape) == 4 and shape[0] == blob.shape[0] and min(steps[2:]) > 0:
        blob = _channels(net, blob, starts[1] + np.arange(shape[1]) * steps[1])
        return windows.picked(
            net, blob, (starts[2], starts[3]), (steps[2], steps[3]), (shape[2], shape[3])
        )
    if set(steps) != {1}:
        raise Unfit("Caffe slices in steps of one")
    for axis, (start, size) in enumerate(zip(starts, shape, strict=True)):
        if size != blob.shape[axis]:
            tops = _sliced(net, blob, axis, sorted({0, start, start + size, blob.shape[axis]}))
            blob = tops.pop(start > 0)
            net.add_several("Silence", tops, [])
    return blob


def _channels(net: Net, blob: Blob, origins: np.ndarray) -> Blob:
    """An origin that is no channel gives zeros."""
    ones = origins[:, None] == np.arange(blob.shape[1])
    if np.array_equal(origins, np.arange(blob.shape[1])):
        return blob
    return windows.convolved(net, blob, ones[:, :, None, None].astype(np.float32), None, Window())


def pad(net: Net, layer: layers.Pad) -> Blob:
    source, shape = layer.inputs[0], layer.output.shape
    if layer.value or len(shape) != 4 or shape[0] != source.shape[0]:
        raise Unfit("Caffe can pad only maps, and only with zeros")
    blob = _channels(net, net.read(source), np.arange(shape[1]) - layer.before[1])
    if blob.shape == shape:
        return blob
    _, _, top, left = layer.before
    bottom, right = (shape[a] - source.shape[a] - layer.before[a] for a in (2, 3))
    return windows.framed(net, blob, Window(pads=(top, left, bottom, right)))


def gather(net: Net, layer: layers.Gather) -> Blob:
    source = layer.inputs[0]
    if all((np.diff(picks) == 1).all() for picks in layer.indices):
        starts, shape = zip(*((int(picks[0]), len(picks)) for picks in layer.indices), strict=True)
        return _cut(net, net.read(source), starts, (1,) * len(shape), shape)
    zooms = [len(picks) // size for picks, size in zip(layer.indices, source.shape, strict=True)]
    repeats = [
        np.array_equal(picks, np.repeat(np.arange(size), zoom))
        for picks, size, zoom in zip(layer.indices, source.shape, zooms, strict=True)
    ]
    if len(zooms) != 4 or zooms[0] != 1 or not all((repeats[0], *repeats[2:])):
        raise Unfit("of such picks, Caffe can do a map's channels, and upsampling by whole factors")
    blob = _channels(net, net.read(source), layer.indices[1])
    return blob if zooms[2:] == [1, 1] else windows.upsampled(net, blob, (zooms[2], zooms[3]))


def resize(net: Net, layer: layers.Resize) -> Blob:
    blob, shape = net.read_image(layer.inputs[0]), layers.as_image(layer.output.shape)
    for blend, size in zip((layer.rows, layer.columns), blob.shape[2:], strict=True):
        corner_to_corner = np.linspace(0, size - 1, len(blend.first))
        if not np.allclose(blend.first + blend.weights[1], corner_to_corner, atol=1e-4):
            raise Unfit("Caffe's bilinear resizing aligns the corners, and this does not")
    return net.add("Interp", [blob], shape, interp_param={"height": shape[2], "width": shape[3]})
