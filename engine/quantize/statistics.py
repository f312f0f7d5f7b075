"""Histograms that serve every chip, precision and override, so that samples are read only once.

ONNX Runtime's last bits depend on the graph and on the tensors that it is asked for. So what is
measured, and on which graph, never depends on what the cache happens to hold.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import onnx_ir as ir
import onnxruntime

from engine.cluster.edition import edition
from engine.events import counted, log, quietly
from engine.graph.editing import drop_unused
from engine.graph.extract import outside_values
from engine.graph.model import Model
from engine.graph.parallel import has_custom_layers
from engine.graph.runtime import Arrays
from engine.graph.values import is_constant, is_static_float, name_of, sole_consumer
from engine.quantize import statistics_cache as cache
from engine.quantize.calibration import (
    Probe,
    Samples,
    measure_together,
    warn_of,
    warn_of_blanks,
)
from engine.quantize.histogram import Histogram
from engine.rewrites import rewrite


@dataclass(frozen=True)
class StoredSamples:
    """Samples that can be recognised without being decoded."""

    inputs: Iterable[Arrays]
    contents: Callable[[], Iterable[bytes]]  # all that decides their values

    def __iter__(self) -> Iterator[Arrays]:
        return iter(self.inputs)


def histograms_of(
    model: Model, fitted: Model, tensors: Collection[str], samples: Samples
) -> dict[str, Histogram]:
    """`tensors` are values of `fitted`, which is `model` as rewritten for one target.

    Most are among the common ones: every tensor of the model as rewritten for no target. Any
    that only this target's rewrites make is measured in the same pass, and stored apart.
    """
    values, imported = _values(fitted), _values(model).keys()
    labels = {name: _label(_stand_in(values[name], imported), imported) for name in tensors}
    key = _key(model, samples)
    common, plan = key and cache.read(key), list[tuple[str | None, Probe]]()
    if common:
        known = set(common.histograms)
    else:
        plan.append((key, probe := _common_probe(model, imported)))
        known = set(probe.wanted)
    found = [common] if common else []
    if rest := {name: name for name in sorted(tensors) if labels[name] not in known}:
        labels |= rest
        part = _ending_at(fitted, rest)
        own_key = key and cache.digest([key.encode(), *_numbers(part)])
        if own := own_key and cache.read(own_key):
            found.append(own)
        else:
            plan.append((own_key, Probe(part, rest)))
    if plan:
        measured = measure_together(model, [probe for _, probe in plan], samples)
        for (place, _), measurement in zip(plan, measured, strict=True):
            if place:
                cache.write(place, measurement)
        found += measured
    else:
        log.info("Calibrated on %s of inputs earlier, and reused", counted(found[0].samples, "set"))
        warn_of_blanks(found[0].varied)
    every = {label: histogram for each in found for label, histogram in each.histograms.items()}
    histograms = {name: every[label] for name, label in labels.items()}
    warn_of(histograms)
    return histograms


def _common_probe(model: Model, imported: Collection[str]) -> Probe:
    with quietly():
        rewritten = rewrite(model)
    probe = Probe(rewritten, {_label(v, imported): name_of(v) for v in _varying(rewritten)})
    # A graph is full of cycles, so its folded weights would wait for the garbage collector.
    for value in rewritten.graph.initializers.values():
        value.const_value = None
    return probe


def _key(model: Model, samples: Samples) -> str | None:
    """A custom layer's code may change while the model does not."""
    if not isinstance(samples, StoredSamples) or has_custom_layers(model) or not cache.folder():
        return None
    makers = edition(), onnxruntime.__version__, sorted(model.stated)
    parts = cache.digest(_numbers(model)), cache.digest(samples.contents())
    return cache.digest([repr((makers, parts)).encode()])


def _numbers(model: Model) -> Iterator[bytes | memoryview]:
    """What the graph computes, and its tensors' names. Layers' names hold marks, so not those."""
    yield repr((model.inputs, model.outputs, sorted(model.graph.opset_imports.items()))).encode()
    places: dict[ir.Value | None, int] = {}
    for node in model.graph:
        for value in outside_values([node]):
            if value.const_value is not None and value not in places:
                places[value], array = len(places), value.const_value.numpy()
                yield f"{array.dtype} {array.shape}".encode()
                yield np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        inputs = [places.get(value, value and value.name) for value in node.inputs]
        yield repr((node.domain, node.op_type, inputs, [v.name for v in node.outputs])).encode()
        for attribute in node.attributes.values():
            yield ir.serde.serialize_attribute(attribute).SerializeToString()


def _values(model: Model) -> dict[str, ir.Value]:
    made = (value for node in model.graph for value in node.outputs if value.name)
    return {name_of(value): value for value in (*model.graph.inputs, *made)}


def _varying(model: Model) -> list[ir.Value]:
    """The float tensors that depend on the samples."""
    varying = dict.fromkeys(value for value in model.graph.inputs if not is_constant(value))
    for node in model.graph:
        if any(value in varying for value in outside_values([node])):
            varying |= dict.fromkeys(node.outputs)
    return [value for value in varying if value.name and is_static_float(value)]


def _label(value: ir.Value, imported: Collection[str]) -> str:
    """An imported name stands for the same numbers after any rewrite. A new one need not."""
    producer = value.producer()
    if value.name in imported or producer is None:
        return name_of(value)
    read = [each.name for each in producer.inputs if each and not is_constant(each)]
    return f"{value.name} = {producer.op_type}{read} {value.shape}"


def _stand_in(value: ir.Value, imported: Collection[str]) -> ir.Value:
    """A large max pool may have become a chain. Clipping a link does what clipping its end does."""
    producer, reader = value.producer(), sole_consumer(value)
    is_link = producer and reader and producer.op_type == reader.op_type == "MaxPool"
    if reader and is_link and value.name not in imported:
        return _stand_in(reader.outputs[0], imported)
    return value


def _ending_at(model: Model, tensors: Iterable[str]) -> Model:
    part = model.copy()
    values = _values(part)
    part.graph.outputs.clear()
    part.graph.outputs.extend(values[name] for name in tensors)
    drop_unused(part.graph)
    return part
