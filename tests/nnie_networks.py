"""Small Caffe networks converted for NNIE, and the vendor's golden one."""

import json
from functools import cache

import numpy as np

import engine
from engine.net.coding import Logarithmic
from engine.quantize.arithmetics import ARITHMETICS
from engine.quantize.arithmetics.nnie import Nnie
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.targets.target import find_target
from tests.caffe_files import input_layer, layer, write_caffe
from tests.shared_data import SHARED

CORPUS = SHARED / "corpus" / "nnie"


def convolution(name, bottom, shape, stride=1, pad=0):
    settings = f"num_output: {shape[0]} kernel_size: {shape[2]} stride: {stride} pad: {pad}"
    return layer("Convolution", name, bottom, f"convolution_param {{ {settings} }}")


def converted(folder, text, weights, sample, target="hi3559a", **recipe):
    """The model and the network, for layers that follow an input called "data"."""
    prototxt, caffemodel = write_caffe(folder, input_layer(sample.shape) + text, weights)
    model = engine.load(prototxt, weights=caffemodel)
    return model, convert_model(model, find_target(target), [{"data": sample}], Recipe(**recipe))


def named(network, name):
    """The last layer that does the work of this one of the user's."""
    return [x for x in network.layers() if x.name == name and "quantize" not in x.kind][-1]


@cache
def golden(archive):
    return dict(np.load(CORPUS / "golden" / f"{archive}.npz"))


def golden_layers():
    listed = json.loads((CORPUS / "golden" / "layers.json").read_text(encoding="utf-8"))
    return {entry["name"]: entry for entry in listed}


def golden_input(name, index=0):
    """The decoded codes that entered a layer, as a batch of one."""
    coding = Logarithmic(golden_layers()[name]["z_in"][index])
    return coding.decode(golden("activations")[f"{name}.in{index}"])[None]


def golden_weights(name):
    """Values that give the mapper's codes. The trained ones, cut to six digits, miss a few."""
    arrays = golden("weights")
    return Logarithmic(int(arrays[f"{name}.z"])).decode(arrays[f"{name}.codes"]) * 1.001


def _as_caffe(entry, bottoms):
    name, arrays = entry["name"], golden("weights")
    if entry["type"] == "concat":
        return layer("Concat", name, bottoms), []
    if entry["type"] == "maxpool":
        window = f"kernel_size: {entry['kernel']} stride: {entry['stride']}"
        return layer("Pooling", name, bottoms, f"pooling_param {{ pool: MAX {window} }}"), []
    if entry["type"] == "normalize":
        settings = "norm_param { across_spatial: false channel_shared: false }"
        return layer("Normalize", name, bottoms, settings), [arrays[f"{name}.scale"]]
    weights = golden_weights(name)
    text = convolution(name, bottoms, weights.shape, entry["stride"], entry["pad"])
    text += layer("ReLU", f"{name}_relu", name, tops=name) * entry["relu"]
    return text, [weights, arrays[f"{name}.bias"]]


def golden_network(folder, names, sample, monkeypatch=None):
    """These golden layers, converted. With `monkeypatch`, each reads at the mapper's offsets."""
    entries, text, weights = golden_layers(), "", {}
    bottoms = {n: [b if b in names else "data" for b in entries[n]["inputs"]] for n in names}
    for name in names:
        lines, blobs = _as_caffe(entries[name], bottoms[name])
        text, weights = text + lines, weights | ({name: blobs} if blobs else {})

    class WithTheMappersOffsets(Nnie):
        def read_coding(self, reader, tensor, demands):
            offset = entries[reader.name]["z_in"][[t.name for t in reader.inputs].index(tensor)]
            own = super().read_coding(reader, tensor, demands)
            return own if offset is None else Logarithmic(offset)

    if monkeypatch:
        monkeypatch.setitem(ARITHMETICS, "nnie", WithTheMappersOffsets)
    return converted(folder, text, weights, sample)
