"""The suffixes with which a prototxt speaks to HiSilicon's mapper."""

from engine.graph.cutting import with_outputs
from engine.graph.model import Model

HIGH_PRECISION, CPU, REPORT = "_hp", "_cpu", "_report"


def marked_layers(model: Model, mark: str) -> frozenset[str]:
    if model.format != "caffe":
        return frozenset()
    return frozenset(name for name in model.layers if name.endswith(mark))


def with_reported_outputs(model: Model) -> Model:
    """Tops marked `_report` become outputs too, except those of layers on the CPU."""
    reported = [
        tensor
        for layer in model.layers.values()
        if not layer.name.endswith(CPU) and layer.type != "Proposal"
        for tensor in layer.attributes.get("reported", ())
    ]
    return with_outputs(model, reported, keep_others=True) if reported else model
