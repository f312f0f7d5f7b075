"""What TI's tools take: ONNX at opset 11, with configs for its importer and its Python flow."""

import io
from collections.abc import Sequence
from importlib import resources
from typing import Any

import numpy as np
from msgspec.structs import replace

from engine.config.task import Task
from engine.errors import InputError
from engine.events import log
from engine.exporters.bundle import Bundle
from engine.exporters.names import UniqueNames
from engine.exporters.source import Source
from engine.exporters.tidl import configs
from engine.exporters.tidl.opset import at_old_opset
from engine.exporters.tidl.ranges import coded_layers, ranges_text, symmetric_numbers
from engine.exporters.tidl.readme import TUNING_AT_RISK, readme
from engine.exporters.vendor import edges
from engine.exporters.vendor.feeds import Feed, Files, feeds_of, project_files
from engine.exporters.vendor.tuned import drafted, real_numbers
from engine.graph.cutting import with_outputs
from engine.graph.model import Model
from engine.graph.values import name_of
from engine.net import layers
from engine.net.network import CpuLayer
from engine.quantize.drafting import Draft
from engine.vision import resolve_decoding
from engine.vision.decoding.describing import META_ARCH_TYPES, meta_architecture_text


def bundle(source: Source) -> Bundle:
    _, target = source.float_model("tidl")
    is_symmetric = (source.recipe.scheme or target.schemes[0]) != "per_channel"
    numbers = symmetric_numbers if is_symmetric else real_numbers
    # Precision auto counts too: it corrects biases on other samples than a new calibration would.
    is_tuned = source.network.tuning is not None
    draft = drafted(source, "tidl", numbers if is_tuned else None)
    cuts = target.cpu_fallback == "none" or any(node.domain for node in draft.simplified.graph)
    ending = (edges.before_cpu_tail if cuts else edges.whole)(source, draft.simplified)
    model, names = _renamed(ending.model)
    description = _description(source, ending, names)
    on_cpu = [
        names[layer.outputs[0].name]
        for layer in source.network.layers()
        if isinstance(layer, CpuLayer)
        and layer.outputs[0].name in names
        and layer.kind != layers.LAYOUT
    ]
    feeds = _feeds(source, model)
    decodes = description is not None and bool(source.job and source.job.meta_architecture)
    settings = configs.Settings(
        source.name,
        draft.arithmetic.recipe,
        feeds,
        *_wide_lists(source, draft, names),
        on_cpu,
        is_tuned=is_tuned,
        has_ranges=is_symmetric and not on_cpu,
        meta_type=description[0] if description and decodes else None,
    )
    files: Files = {
        f"{source.name}.onnx": at_old_opset(model).SerializeToString(),
        configs.OPTIONS: configs.python_options(settings),
        "compile.py": resources.files(__package__).joinpath("compile.py.txt").read_text("utf-8"),
        configs.IMPORT: configs.import_config(settings),
        configs.INFERENCE: configs.inference_config(settings),
    }
    if settings.has_ranges:
        files[configs.RANGES] = ranges_text(source.network, names)
    elif settings.is_tuned:
        log.warning(TUNING_AT_RISK)
    if description:
        files[configs.META] = description[1]
    files |= _samples_and_project(source, settings, ending.task, names)
    text = readme(settings, model, ending.dropped, description[0] if description else None)
    return Bundle(files, text, list(ending.model.outputs) if ending.dropped else ())


def _renamed(model: Model) -> tuple[Model, dict[str, str]]:
    """Channels first, and with no name that would break a list. Also each tensor's new name."""
    result = model.copy()
    graph = result.graph
    old = {v: name_of(v) for v in (*graph.inputs, *(v for n in graph for v in n.outputs if v.name))}
    entries = {
        user.outputs[0]: value for value in graph.inputs for user in value.consumers()
    }  # a transpose that is taken out leaves its name to the input
    edges.channels_first(result)
    kept = {*graph.inputs, *(value for node in graph for value in node.outputs)}
    unique = UniqueNames([*map(name_of, kept & old.keys()), *graph.initializers], str)
    for value in old:
        plain = "".join(c if c.isprintable() and c not in ' ,"#' else "_" for c in name_of(value))
        if value in kept and plain != value.name:
            value.name = unique.new(plain)
    places = {value: value if value in kept else entries.get(value) for value in old}
    return result, {old[value]: name_of(place) for value, place in places.items() if place}


def _wide_lists(source: Source, draft: Draft, names: dict[str, str]) -> tuple[list[str], list[str]]:
    """Layers that write 16 bits, and those of the others whose weights have 16 bits."""
    outputs, weights = [], []
    for layer in coded_layers(source.network, names) if draft.demands.recipe.bits == 8 else ():
        if layer.output.coding.dtype.endswith("16") and layer.kind != "quantize":
            outputs.append(names[layer.output.name])
        elif isinstance(layer, layers.Weighted) and layer.weights.codes.itemsize > 1:
            weights.append(names[layer.output.name])
    return outputs, weights


def _description(
    source: Source, ending: edges.Ending, names: dict[str, str]
) -> tuple[int, str] | None:
    """The type and text of a meta-architecture, if this is a detector that TIDL can decode."""
    decoding, model = source.compiled.decoding, ending.model
    if decoding is None or decoding.task != "detection":
        return None
    try:
        if ending.dropped or not decoding.heads or decoding.heads[0].first_row is not None:
            task = ending.task if ending.dropped else ending.task | edges.heads_of(source, model)
            heads = with_outputs(model, task.get("heads") or list(model.outputs), keep_others=False)
            steps = source.compiled.preprocessing
            decoding = resolve_decoding(Task(**task), heads.inputs, heads.outputs, steps)
        renamed = (
            replace(head, tensors=tuple(names.get(name, name) for name in head.tensors))
            for head in decoding.heads
        )
        decoding = replace(decoding, heads=tuple(renamed))
        return META_ARCH_TYPES.get(decoding.box_form, 0), meta_architecture_text(decoding)
    except InputError:
        return None


def _feeds(source: Source, model: Model) -> list[Feed]:
    """TI's configs prepare one list of pictures, with one mean for each channel."""
    feeds = feeds_of(source, model)
    return [f.as_tensors() if len(feeds) > 1 or f.has_mean_image else f for f in feeds]


def _samples_and_project(
    source: Source, settings: configs.Settings, task: dict[str, Any], names: dict[str, str]
) -> Files:
    feeds, files = settings.feeds, Files()
    own: dict[str, Any] = {"calibration": "calibration.txt"}
    if settings.picture:
        files |= settings.picture.pictures(settings.picture.calibration, "calibration")
    else:
        files["calibration.raw"] = _frames([feed.calibration for feed in feeds], feeds)
        files["samples.raw"] = _frames([feed.tests for feed in feeds], feeds)
        own = {"calibration": "calibration.raw"}
    if len(feeds) > 1:
        own = {
            "inputs": {f"#{n}": {"calibration": f"calibration{n}.npy"} for n in range(len(feeds))}
        }
        for place, feed in enumerate(feeds):
            np.save(stream := io.BytesIO(), feed.calibration)
            files[f"calibration{place}.npy"] = stream.getvalue()
    jobs = [
        {"name": "python", "config": configs.OPTIONS, "toolchain": "osrt", **own},
        {"name": "import", "config": configs.IMPORT, **({} if len(feeds) == 1 else own)},
    ]
    return files | project_files(source, feeds, jobs, task, names)


def _frames(rows: list[np.ndarray], feeds: Sequence[Feed]) -> bytes:
    """For each run of the network, one input after another."""
    runs = len(rows[0]) // feeds[0].shape[0]
    sizes = [int(np.prod(feed.shape)) for feed in feeds]
    parts = [
        r.ravel()[: runs * size].reshape(runs, size) for r, size in zip(rows, sizes, strict=True)
    ]
    return np.concatenate(parts, axis=1).astype("<f4").tobytes()
