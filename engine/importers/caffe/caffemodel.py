"""Caffe's binary files. Only names and blobs are described, since forks agree on little else."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from engine.config.messages import message_classes
from engine.errors import InputError
from engine.files import read_bytes
from engine.graph.blame import blamed_on
from engine.graph.limits import MAX_LAYERS, require_layer_count

_FIELDS = {
    "BlobShape": "1 dim int64*",
    "BlobProto": "1 num int32, 2 channels int32, 3 height int32, 4 width int32, 5 data float*, "
    "7 shape BlobShape, 8 double_data double*, 10 raw_data_type int32, 12 raw_data bytes",
    "LayerParameter": "1 name string, 2 type string, 3 bottom string*, 4 top string*, "
    "7 blobs BlobProto*",
    "V1LayerParameter": "1 layer bytes, 4 name string, 6 blobs BlobProto*",
    "NetParameter": "1 name string, 2 layers V1LayerParameter*, 100 layer LayerParameter*",
}
_RAW_TYPES = {0: "<f8", 1: "<f4", 2: "<f2"}
_MOST_BLOBS = 3 * MAX_LAYERS

BlobShape, BlobProto, LayerParameter, V1LayerParameter, NetParameter = message_classes(_FIELDS)


def read_caffemodel(path: Path) -> list[tuple[str, list[np.ndarray]]]:
    """The name and blobs of each layer that has any, in file order."""
    net = _parse(NetParameter, path, "caffemodel")
    with blamed_on(path):
        require_layer_count(len(net.layer) + len(net.layers))
    if any(layer.HasField("layer") for layer in net.layers):
        problem = "its layers are in Caffe's first (V0) form: run upgrade_net_proto_binary on it"
        raise InputError(problem, path)
    layers = [*net.layer, *net.layers]
    if not layers:
        raise InputError("this is not a caffemodel: it holds no layers", path)
    if sum(len(layer.blobs) for layer in layers) > _MOST_BLOBS:
        raise InputError(f"it has more blobs than the limit of {_MOST_BLOBS:,}", path)
    return [
        (layer.name, [_to_array(blob, path, layer.name) for blob in layer.blobs])
        for layer in layers
        if layer.blobs
    ]


def read_mean_blob(path: Path) -> np.ndarray:
    """The mean picture of a `.binaryproto` file, as channels, height, width."""
    mean = _to_array(_parse(BlobProto, path, "binaryproto"), path, None)
    if mean.ndim < 2 or mean.size == 0 or math.prod(mean.shape[:-3]) != 1:
        raise InputError(f"this is not one mean picture: its shape is {mean.shape}", path)
    return mean.reshape(-1, *mean.shape[-2:])


def to_blob(array: np.ndarray) -> Any:
    """The BlobProto that holds this array."""
    return BlobProto(shape=BlobShape(dim=array.shape), data=array.ravel().tolist())


def _parse(message_class: Any, path: Path, kind: str) -> Any:
    try:
        return message_class.FromString(read_bytes(path))
    except DecodeError:
        raise InputError(f"this is not a {kind} file, or it is cut short", path) from None


def _to_array(blob: Any, path: Path, layer: str | None) -> np.ndarray:
    legacy = (blob.num, blob.channels, blob.height, blob.width)
    shape = legacy if any(legacy) else tuple(blob.shape.dim)
    try:
        if blob.raw_data:
            values = np.frombuffer(blob.raw_data, _RAW_TYPES[blob.raw_data_type])
        else:
            values = np.asarray(blob.double_data or blob.data)
        if min(shape, default=0) >= 0:
            with np.errstate(over="ignore", invalid="ignore"):
                return values.astype(np.float32).reshape(shape)
    except (KeyError, ValueError):
        pass
    raise InputError(f"a blob's data does not fit its shape {shape[:8]}", path, layer=layer)
