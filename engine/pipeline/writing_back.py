"""Writing a choice of 16-bit layers into the user's own prototxt or TIDL config."""

import re
from collections.abc import Iterable
from pathlib import Path

from engine.config.job import Job
from engine.config.prototxt_marks import CPU, HIGH_PRECISION, Toggle
from engine.config.vendor import VendorConfig
from engine.errors import InputError
from engine.events import counted, log, quietly
from engine.files import read_typed_file, save_edit
from engine.graph.cutting import layers_named
from engine.graph.model import Model
from engine.importers.caffe.marking import find_toggles
from engine.net.compiled_file import read_compiled
from engine.net.network import Network
from engine.net.tuning import Point
from engine.pipeline.loading import load_model, target_of

# By dialect: the lists of layers that write 16 bits, and whose weights have 16 bits.
_LISTS = {
    "tidl_import": ("outputFeature16bitNamesList", "params16bitNamesList"),
    "tidl_python": (
        "advanced_options:output_feature_16bit_names_list",
        "advanced_options:params_16bit_names_list",
    ),
}


def require_writable(job: Job) -> None:
    """Cheap, so that a job is refused before a long conversion."""
    has_marks = target_of(job).reads_marks and job.model.suffix.lower() == ".prototxt"
    if not has_marks and job.vendor.dialect not in _LISTS:
        raise InputError(
            "16-bit layers can be written into a prototxt for NNIE, or into a TIDL config, and "
            "this job has neither: export a bundle, which carries them"
        )


def require_choice(job: Job) -> None:
    require_writable(job)
    if job.precision != "auto":
        raise InputError("nothing is chosen that could be written back: add --set precision=auto")


def written_back(job: Job, point: Point) -> dict[Path, str]:
    """The new text of each file that changes, with its comments and line ends. None is saved."""
    require_writable(job)
    with quietly():
        model = load_model(job)
    texts = (
        _listed(job, model, point) if job.vendor.dialect in _LISTS else _marked(job, model, point)
    )
    return {path: text for path, text in texts.items() if text != read_typed_file(path).content}


def write_back(job: Job, point: Point) -> list[Path]:
    """Save the choice in place of any earlier one, and give the files that changed."""
    require_writable(job)
    edited = [job.vendor.config, None if job.vendor.dialect in _LISTS else job.model]
    before = {path: read_typed_file(path) for path in edited if path}
    texts = written_back(job, point)
    for path, text in texts.items():
        save_edit(path, before[path], text)
    chosen = counted(len({*point.wide_inputs, *point.wide_outputs}), "16-bit layer")
    if texts:
        log.info("Wrote %s into %s", chosen, " and ".join(path.name for path in texts))
    else:
        log.info("The files state these %s already", chosen)
    if job.effort == "best":
        log.warning("The weights that effort best fitted are not written back: export a bundle")
    return list(texts)


def write_back_chosen(job: Job, network: Network | Path) -> list[Path]:
    """The choice that precision auto made for this network, or for this compiled file."""
    tuning = (read_compiled(network).network if isinstance(network, Path) else network).tuning
    point = next((point for point in (tuning.points if tuning else ()) if point.chosen), None)
    if point is None:
        raise InputError("no 16-bit layers were chosen, so there is nothing to write back")
    return write_back(job, point)


def _marked(job: Job, model: Model, point: Point) -> dict[Path, str]:
    """NNIE marks the layer that reads 16 bits."""
    wide = {tensor for name in point.wide_outputs for tensor in model.layers[name].outputs}
    readers = {name for name, layer in model.layers.items() if wide.intersection(layer.inputs)}
    # A second layer of one name is "name#2" in the model, and shares its mark with the first.
    chosen = {re.sub(r"#\d+$", "", name) for name in (*readers, *point.wide_inputs)}
    text = read_typed_file(job.model).content
    edits: list[tuple[int, int, str]] = []
    for name, toggles in find_toggles(text, job.model).items():
        toggle = toggles[HIGH_PRECISION]
        if name in model.layers and toggle.on != (name in chosen) and not toggles[CPU].on:
            if toggle.obstacle:
                raise InputError(
                    f"its mark cannot change: {toggle.obstacle}", job.model, layer=name
                )
            edits += toggle.edits
    texts = {job.model: Toggle(True, tuple(edits)).applied_to(text)}
    if job.vendor.config is not None:
        config = VendorConfig.read(job.vendor.config)
        if chosen or config.in_force("compile_mode") == "1":
            config.set_value("compile_mode", 2 if chosen else 0)
        texts[config.path] = config.text
    return texts


def _listed(job: Job, model: Model, point: Point) -> dict[Path, str]:
    """TIDL has no list for a layer that only reads 16 bits: it gets 16-bit weights instead."""
    assert job.vendor.config is not None and job.vendor.dialect is not None
    config = VendorConfig.read(job.vendor.config)
    outputs_key, weights_key = _LISTS[job.vendor.dialect]
    weights = {*layers_named(model, job.wide_weights), *point.wide_inputs}
    for key, names in ((outputs_key, point.wide_outputs), (weights_key, weights)):
        if layers_named(model, config.in_force(key) or ()) != set(names):
            config.set_value(key, _as_tidl_names(model, names))
    return {config.path: config.text}


def _as_tidl_names(model: Model, names: Iterable[str]) -> list[str]:
    """TI knows a Caffe layer by its name, and any other by the tensor that it writes."""
    chosen = set(names)
    ordered = (layer for name, layer in model.layers.items() if name in chosen)
    return [layer.name if model.format == "caffe" else layer.outputs[0] for layer in ordered]
