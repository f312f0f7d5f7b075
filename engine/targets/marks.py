"""The suffixes with which a prototxt speaks to HiSilicon's mapper."""

from collections.abc import Iterator

from engine.graph.cutting import with_outputs
from engine.graph.model import Model

HIGH_PRECISION, CPU, REPORT = "_hp", "_cpu", "_report"


def marked_layers(model: Model, mark: str) -> frozenset[str]:
    if model.format != "caffe":
        return frozenset()
    return frozenset(name for name in model.layers if name.endswith(mark))


def misplaced_marks(model: Model) -> Iterator[str]:
    """Sentences on marks that have no effect where they stand."""
    layers = model.layers.values() if model.format == "caffe" else ()
    for mark in (HIGH_PRECISION, CPU):
        if marked_layers(model, mark):
            continue  # tops are often named after their layers
        for top in dict.fromkeys(top for layer in layers for top in layer.outputs):
            if top.endswith(mark) and top not in model.inputs:
                yield f"{mark} has no effect on the top '{top}': put it on the layer's name"
    for layer in layers:
        is_output = not set(layer.outputs).isdisjoint(model.outputs)
        if layer.name.endswith(REPORT) and not layer.attributes.get("reported") and not is_output:
            yield f"{REPORT} has no effect on the name '{layer.name}': put it on the layer's top"


def with_reported_outputs(model: Model) -> Model:
    """Tops marked `_report` become outputs too, except those of layers on the CPU."""
    reported = [
        tensor
        for layer in model.layers.values()
        if not layer.name.endswith(CPU) and layer.type != "Proposal"
        for tensor in layer.attributes.get("reported", ())
    ]
    return with_outputs(model, reported, keep_others=True) if reported else model
