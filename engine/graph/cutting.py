"""Choosing a model's outputs, and finding layers by the names that users give."""

import difflib
from collections.abc import Iterable, Sequence

from engine.errors import InputError
from engine.graph.ancestry import sources_of
from engine.graph.editing import drop_unused
from engine.graph.model import Model


def layers_named(model: Model, names: Iterable[str]) -> frozenset[str]:
    """Source layers, each given by its own name or by that of a tensor that it writes."""
    known = {tensor: layer.name for layer in model.layers.values() for tensor in layer.outputs}
    known |= {name: name for name in model.layers}
    return frozenset(_look_up(model, known, name) for name in names)


def with_outputs(model: Model, names: Sequence[str], keep_others: bool) -> Model:
    """A copy that ends at these tensors, or at these layers' tensors."""
    known = {name: layer.outputs[0] for name, layer in model.layers.items() if layer.outputs}
    known |= {tensor: tensor for layer in model.layers.values() for tensor in layer.outputs}
    wanted = [*(model.outputs if keep_others else ()), *(_look_up(model, known, n) for n in names)]
    if list(dict.fromkeys(wanted)) == list(model.outputs):
        return model
    result = model.copy()
    graph = result.graph
    values = {v.name: v for v in (*graph.inputs, *(v for node in graph for v in node.outputs))}
    graph.outputs.clear()
    graph.outputs.extend(values[name] for name in dict.fromkeys(wanted))
    drop_unused(graph)
    kept = {name for node in graph for name in sources_of(node)}
    result.layers = {n: layer for n, layer in model.layers.items() if n in kept or not layer.inputs}
    return result


def _look_up(model: Model, known: dict[str, str], name: str) -> str:
    if name in known:
        return known[name]
    close = difflib.get_close_matches(name, known, n=1)
    hint = f". Did you mean '{close[0]}'?" if close else ""
    raise InputError(f"no layer or tensor is named '{name}'{hint}", model.path)
