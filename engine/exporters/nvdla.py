"""What NVIDIA's compiler takes: a Caffe model, and a table with a scale for every layer."""

import json
from typing import Any

from engine.exporters.bundle import Bundle
from engine.exporters.caffe.files import caffe_files
from engine.exporters.caffe.net import Blob, Flavour, Net
from engine.exporters.caffe.writer import caffe_net
from engine.exporters.refusals import Refusals
from engine.exporters.source import Source
from engine.exporters.vendor import wording
from engine.exporters.vendor.edges import before_cpu_tail, channels_first
from engine.exporters.vendor.feeds import Feed, feeds_of, preparation, project_files
from engine.exporters.vendor.tuned import drafted, is_tuned, real_numbers
from engine.graph.model import Model
from engine.graph.values import name_of
from engine.net.coding import Linear
from engine.net.layers import LAYOUT
from engine.net.network import CpuLayer, Network
from engine.targets.operations import operations_of
from engine.targets.target import Target

_TYPES = (
    "Concat", "Convolution", "Deconvolution", "Eltwise", "InnerProduct", "Pooling", "ReLU", "Scale",
    "Slice", "Softmax",
)  # fmt: skip
_FLAVOUR = Flavour("nvdla", _TYPES, has_groups=False)
_TABLE = "calibration.json"
_PROBABILITY_SCALE = 1 / 127
_UNREAD_SCALE = 1.0  # of an input whose readers were all cut off
_FREE_KINDS = ("reshape", LAYOUT)


def bundle(source: Source) -> Bundle:
    _, target = source.float_model("nvdla")
    draft, name = drafted(source, "nvdla", real_numbers if is_tuned(source) else None), source.name
    kept_kinds = (*target.host_layers, "reshape")
    ending = before_cpu_tail(source, draft.simplified, kept_kinds)
    _refuse_cpu_layers(source.network, ending.model, target)
    known = _scales(source.network)
    values = [*ending.model.graph.inputs, *(v for n in ending.model.graph for v in n.outputs)]
    by_value = {value: known[value.name] for value in values if value.name in known}
    model = channels_first(ending.model)
    net = caffe_net(model, _FLAVOUR)
    scales = {name_of(value): scale for value, scale in by_value.items()}
    scales |= _input_scales(source.network, model, known)
    feeds = [feed.as_tensors() if feed.has_mean_image else feed for feed in feeds_of(source, model)]
    per_filter = draft.arithmetic.recipe.scheme == "per_channel"
    files, weights = caffe_files(net, name), f"{name}.caffemodel"
    # The compiler does nothing about the mean error of rounded weights, and the simulation did.
    is_plain = draft.arithmetic.recipe.calibrator == "minmax" or source.recipe.scale_table
    if is_corrected := not is_plain and not is_tuned(source):
        simulated = drafted(source, "nvdla", real_numbers).simplified
        simulated = channels_first(before_cpu_tail(source, simulated, kept_kinds).model)
        corrected = caffe_files(caffe_net(simulated, _FLAVOUR), name)[weights]
        weights = f"simulated/{weights}"
        files[weights] = corrected
    job: dict[str, Any] = {
        "name": name,
        "model": f"{name}.prototxt",
        "weights": weights,
    }
    job |= {"scale_table": _TABLE, "scheme": "per_channel" if per_filter else "per_tensor"}
    job |= _feed_settings(feeds)
    names = {tensor: blob.name for tensor, blob in net.outputs.items()}
    files |= project_files(source, feeds, [job], ending.task, names)
    files[_TABLE] = _table(net, scales)
    readme = wording.paragraphs(
        _STEPS.format(
            name=name, weights=weights, mode="per-filter" if per_filter else "per-kernel"
        ),
        wording.ends_table(*net.ends()),
        wording.cut_off(ending.dropped),
        preparation(feeds),
        _CORRECTED.format(name=name) if is_corrected else "",
        wording.TUNED if is_tuned(source) else "",
        "This bundle was not tried with NVIDIA's compiler, which is not part of NPU Studio.",
    )
    return Bundle(files, readme, list(model.outputs) if ending.dropped else ())


_STEPS = """\
Run NVIDIA's compiler in this folder, with `nv_small` or `nv_large` as CONFIGURATION:

    nvdla_compiler --prototxt {name}.prototxt --caffemodel {weights} \\
        --calibtable calibration.json --cprecision int8 --quantizationMode {mode} \\
        --profile fast-math --informat nchw --configtarget CONFIGURATION

`project.toml` states the mean and scale that the inputs take. To simulate this very bundle:

    npu-studio run ."""

_CORRECTED = """\
`{name}.caffemodel` has the source's own weights. The one in `simulated/` has them as they were
simulated: rounded, with biases that make up for the rounding. Give that one to the compiler."""


def _refuse_cpu_layers(network: Network, model: Model, target: Target) -> None:
    refusals, kept = Refusals("nvdla"), {operation.name for operation in operations_of(model)}
    for layer in network.layers():
        is_free = layer.kind in (*target.host_layers, *_FREE_KINDS)
        if isinstance(layer, CpuLayer) and layer.name in kept and not is_free:
            refusals.add(layer.name, f"the compiler runs nothing on the CPU, and {layer.reason}")
    refusals.raise_if_any(model.path)


def _scales(network: Network) -> dict[str, float]:
    """By tensor, as each was first written."""
    scales: dict[str, float] = {}
    for layer in network.layers():
        if not isinstance(layer, CpuLayer) and isinstance(layer.output.coding, Linear):
            scales.setdefault(layer.output.name, layer.output.coding.scale)
    return scales


def _input_scales(network: Network, model: Model, known: dict[str, float]) -> dict[str, float]:
    """The CPU may have turned or reshaped an input, under another name."""
    scales, refusals = dict(known), Refusals("nvdla")
    for layer in reversed(list(network.layers())):
        if isinstance(layer, CpuLayer) and layer.kind in _FREE_KINDS:
            for tensor in layer.inputs if layer.outputs[0].name in scales else ():
                scales.setdefault(tensor.name, scales[layer.outputs[0].name])
    for value in model.graph.inputs:
        if value.uses() and value.name not in scales:
            refusals.add(name_of(value), "only the CPU reads this input, so it has no scale")
    refusals.raise_if_any(model.path)
    return {name: scales.get(name, _UNREAD_SCALE) for name in model.inputs}


def _table(net: Net, scales: dict[str, float]) -> str:
    """A layer whose result has no scale of its own passes on that of its bottom."""
    by_blob, entries = dict[Blob, float](), {}
    for layer in net.layers:
        scale = scales.get(layer.tops[0].tensor) or scales.get(layer.result)
        if scale is None:
            scale = _PROBABILITY_SCALE if layer.type == "Softmax" else by_blob[layer.bottoms[0]]
        by_blob |= dict.fromkeys(layer.tops, scale)
        entries[layer.name] = {"scale": scale, "min": 0, "max": 0, "offset": 0}
    return json.dumps(entries, indent=4) + "\n"


def _feed_settings(feeds: list[Feed]) -> dict[str, Any]:
    stated = {
        f"#{place}": {
            "color": "BGR" if feed.steps.color == "BGR" else "RGB",
            "mean": feed.means(),
            "scale": feed.scales(),
        }
        for place, feed in enumerate(feeds)
        if feed.steps is not None
    }
    return stated.get("#0", {}) if len(feeds) == 1 else {"inputs": stated}
