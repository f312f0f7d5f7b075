"""An OpenVX application around the C network, and its variant for TI's TIDL-RT.

OpenVX's own network nodes know no scales or zero points, so the graph's nodes are user kernels.
The C in `application/` and `tidl/` is the same for every network, and `app.c` describes this one.
"""

from typing import Any

from engine.exporters.bundle import Bundle
from engine.exporters.c import syntax
from engine.exporters.c.scope import Scope, results
from engine.exporters.c.sources import Sources, shipped_files
from engine.exporters.openvx.pictures import Picture, picture_for
from engine.exporters.source import Source


def bundle(source: Source) -> Bundle:
    sources = Sources(source, "openvx", __name__)
    pictures = [picture_for(tensor, source) for tensor in sources.scope.inputs]
    feeds = list(zip(sources.inputs, pictures, strict=True))
    has_tidl = source.target is not None and source.target.arithmetic == "tidl"
    values = {"has_tidl": has_tidl, "feeds": feeds}
    values |= _preprocessing(pictures) | _ranking(source, sources.scope)
    files = sources.library() | shipped_files(__name__, "application")
    files |= {name: sources.render(name, **values) for name in ("app.c", "Makefile")}
    if has_tidl:
        files |= shipped_files(__name__, "tidl")
    for port, picture in feeds:
        if picture:
            for number, data in enumerate(picture.test_files):
                files[f"test/{number}/pictures/{port.stem}.{picture.suffix}"] = data
    return Bundle(files, sources.render("README.md", **values), sources.scope.output_names)


def _preprocessing(pictures: list[Picture | None]) -> dict[str, Any]:
    arrays, described = [], list[dict[str, Any]]()
    for number, picture in enumerate(pictures):
        if picture is None:
            described.append({"channels": 0})
            continue
        mean, scale = f"mean{number}", f"scale{number}"
        arrays += [syntax.array(mean, picture.mean), syntax.array(scale, picture.scale)]
        described.append(picture.settings | {"mean": mean, "scale": scale})
    return {"arrays": arrays, "pictures": syntax.initializer(described)}


def _ranking(source: Source, scope: Scope) -> dict[str, Any]:
    """A softmax that was cut off leaves the order of the classes as it is."""
    decoding = source.compiled.decoding
    if decoding is None or decoding.task != "classification":
        return {"scores": -1, "label_offset": 0, "labels": ()}
    name = decoding.outputs[0]
    for layer in reversed(scope.cut_off):
        if layer.kind in ("softmax", "reshape") and results(layer)[0].name == name:
            name = layer.inputs[0].name
    is_ranked = name in scope.output_names
    return {
        "scores": scope.output_names.index(name) if is_ranked else -1,
        "label_offset": decoding.label_offset,
        "labels": source.compiled.labels,
    }
