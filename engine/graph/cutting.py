"""Choosing a model's inputs and outputs, and finding layers by the names that users give."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import onnx_ir as ir

from engine.errors import InputError
from engine.graph.ancestry import inherit, sources_of
from engine.graph.editing import drop_unused
from engine.graph.layout import Order, inverse, order_of, source_shape
from engine.graph.model import Model
from engine.graph.values import has_static_shape, name_of

_RECURRENT = ("LSTM", "GRU", "RNN")


def layers_named(model: Model, names: Iterable[str]) -> frozenset[str]:
    """Source layers, each given by its own name or by that of a tensor that it writes."""
    known = {tensor: layer.name for layer in model.layers.values() for tensor in layer.outputs}
    known |= {name: name for name in model.layers}
    return frozenset(_look_up(model, known, name) for name in names)


def with_outputs(model: Model, names: Sequence[str], keep_others: bool) -> Model:
    """A copy that ends at these tensors, or at these layers' tensors, in the source's layout."""
    wanted = list(dict.fromkeys([*(model.outputs if keep_others else ()), *_tensors(model, names)]))
    if wanted == list(model.outputs):
        return model
    result = model.copy()
    graph, values = result.graph, _values(result.graph)
    graph.outputs.clear()
    for name in wanted:
        value = values[name]
        if (order := order_of(value)) is not None and (producer := value.producer()) is not None:
            held, value = value, _in_source_layout(result, value)
            graph.append(_transpose(held, inverse(order), value, producer))
        graph.outputs.append(value)
    return _pruned(result)


def with_inputs(model: Model, names: Sequence[str]) -> Model:
    """A copy that is given these tensors, or these layers' tensors, in place of computing them."""
    result = model.copy()
    graph, values = result.graph, _values(result.graph)
    wanted = _tensors(model, names)
    for name in wanted:
        if not values[name].is_graph_input():
            graph.inputs.append(_cut_before(result, values[name]))
    drop_unused(graph)
    needed = [value for value in graph.inputs if value.uses() or value.is_graph_output()]
    if idle := [name for name in wanted if name not in map(name_of, needed)]:
        raise InputError(f"no output depends on '{idle[0]}', so it cannot be an input", model.path)
    graph.inputs.clear()
    graph.inputs.extend(needed)
    return _pruned(result)


def _cut_before(model: Model, value: ir.Value) -> ir.Value:
    """A new input, which the value's readers take in its place."""
    name = name_of(value)
    if value.is_graph_output():
        raise InputError(f"'{name}' is an output, so it cannot be an input", model.path)
    if not has_static_shape(value):
        raise InputError(f"the shape of '{name}' is not known before the network runs", model.path)
    order, readers = order_of(value), value.consumers()
    given = stand_in = _in_source_layout(model, value)
    if order is not None and readers:
        stand_in = ir.val(name_of(value), value.dtype, value.shape)
        stand_in.metadata_props.update(value.metadata_props)
        first = next(node for node in model.graph if node in readers)
        model.graph.insert_before(first, _transpose(given, order, stand_in, first))
    value.replace_all_uses_with(stand_in)
    value.name = _unused_name(model, f"{name}/unused")
    return given


def _in_source_layout(model: Model, value: ir.Value) -> ir.Value:
    """A new value that takes over this one's name, and shares what is stated of it."""
    name = name_of(value)
    value.name = _unused_name(model, f"{name}/channels_first")
    if name in model.stated:
        model.stated[value.name] = model.stated[name] = replace(model.stated[name], codes=None)
    return ir.val(name, value.dtype, source_shape(value))


def _transpose(source: ir.Value, order: Order, result: ir.Value, ancestor: ir.Node) -> ir.Node:
    node = ir.node("Transpose", [source], {"perm": order}, outputs=[result])
    node.name = f"{source.name} to {result.name}"
    inherit(node, ancestor)
    return node


def _values(graph: ir.Graph) -> dict[str, ir.Value]:
    made = (value for node in graph for value in node.outputs)
    return {name_of(value): value for value in (*graph.inputs, *graph.initializers.values(), *made)}


def _unused_name(model: Model, wanted: str) -> str:
    taken = _values(model.graph)
    while wanted in taken:
        wanted += "'"
    return wanted


def _states(graph: ir.Graph) -> Iterator[ir.Value]:
    """What recurrent layers start from and end with. Cut there, they can be run as a stream."""
    for node in graph:
        if node.op_type in _RECURRENT and not node.domain:
            yield from (value for value in (*node.inputs[5:7], *node.outputs[1:]) if value)


def _tensors(model: Model, names: Iterable[str]) -> list[str]:
    written = [tensor for layer in model.layers.values() for tensor in layer.outputs]
    known = {name: layer.outputs[0] for name, layer in model.layers.items() if layer.outputs}
    known |= {name: name for name in (*written, *model.inputs, *map(name_of, _states(model.graph)))}
    values = _values(model.graph)
    known = {name: tensor for name, tensor in known.items() if tensor in values}
    return list(dict.fromkeys(_look_up(model, known, name) for name in names))


def _pruned(model: Model) -> Model:
    drop_unused(model.graph)
    kept = {name for node in model.graph for name in sources_of(node)}
    model.layers = {
        name: layer
        for name, layer in model.layers.items()
        if name in kept or (not layer.inputs and model.inputs.keys() & set(layer.outputs))
    }
    values = _values(model.graph)
    model.stated = {name: stated for name, stated in model.stated.items() if name in values}
    return model


def _look_up(model: Model, known: dict[str, str], name: str) -> str:
    if name in known:
        return known[name]
    close = difflib.get_close_matches(name, known, n=1)
    hint = f". Did you mean '{close[0]}'?" if close else ""
    raise InputError(f"no layer or tensor is named '{name}'{hint}", model.path)
