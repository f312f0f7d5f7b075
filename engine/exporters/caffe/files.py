"""A net as the text of a prototxt and the bytes of a caffemodel."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from engine.exporters.caffe.net import Layer, Net
from engine.importers.caffe.caffemodel import NetParameter, to_blob
from engine.targets.marks import CPU, HIGH_PRECISION

_ENUMERATIONS = ("pool", "operation", "norm_region")


def caffe_files(net: Net, name: str) -> dict[str, bytes | str]:
    text = {"name": name, "layer": list(map(_message, net.layers))}
    weights = NetParameter(name=name)
    for layer in net.layers:
        stated = {key: _message(layer)[key] for key in ("name", "type", "bottom", "top")}
        blobs = [to_blob(np.asarray(array, np.float32)) for array in layer.weights]
        weights.layer.add(**stated, blobs=blobs)
        # RuyiStudio marks only the prototxt, so the mapper is used to weights under the bare name.
        bare = layer.name.removesuffix(HIGH_PRECISION).removesuffix(CPU)
        if blobs and net.flavour.reads_marks and bare != layer.name:
            weights.layer.add(**stated | {"name": bare}, blobs=blobs)
    return {
        f"{name}.prototxt": "".join(f"{line}\n" for line in _lines(text)),
        f"{name}.caffemodel": weights.SerializeToString(),
    }


def _message(layer: Layer) -> dict[str, Any]:
    return {
        "name": layer.name,
        "type": layer.type,
        "bottom": [blob.name for blob in layer.bottoms],
        "top": [blob.name for blob in layer.tops],
        **layer.parameters,
    }


def _lines(message: Mapping[str, Any]) -> Iterator[str]:
    for key, values in message.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, Mapping):
                yield f"{key} {{"
                yield from (f"  {line}" for line in _lines(value))
                yield "}"
            elif isinstance(value, float):
                yield f"{key}: {np.float32(value)!s}"
            else:
                yield f"{key}: {value if key in _ENUMERATIONS else json.dumps(value)}"
