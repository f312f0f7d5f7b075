"""Writing small Caffe networks for tests."""

import numpy as np

from engine.importers.caffe.caffemodel import NetParameter, to_blob


def input_layer(shape, name="data"):
    dims = " ".join(f"dim: {size}" for size in shape)
    return layer("Input", name, [], f"input_param {{ shape {{ {dims} }} }}")


def layer(type, name, bottoms="data", parameters="", tops=None):
    """One line of prototxt. Bottoms and tops are a name or a list; the top defaults to `name`."""

    def listed(key, names):
        return "".join(f'{key}: "{n}" ' for n in ([names] if isinstance(names, str) else names))

    blobs = listed("bottom", bottoms) + listed("top", name if tops is None else tops)
    return f'layer {{ name: "{name}" type: "{type}" {blobs}{parameters} }}\n'


def write_caffe(folder, text, weights=None, stem="net"):
    """Write a prototxt and a caffemodel of {layer name: [arrays]}, and give both paths."""
    net = NetParameter(name=stem)
    net.layer.add(name="source", type="Input")  # as in real files, not every layer has blobs
    for name, blobs in (weights or {}).items():
        net.layer.add(name=name, blobs=[to_blob(np.asarray(blob, np.float32)) for blob in blobs])
    prototxt, caffemodel = folder / f"{stem}.prototxt", folder / f"{stem}.caffemodel"
    prototxt.write_text(text, encoding="utf-8")
    caffemodel.write_bytes(net.SerializeToString())
    return prototxt, caffemodel
