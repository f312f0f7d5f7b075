"""One walk through the graph, which converts, infers and folds each node in turn."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import onnx_ir as ir

from engine.errors import InputError
from engine.events import log
from engine.graph.ancestry import SourceLayer, inherit, set_sources, sources_of
from engine.graph.custom import UNKNOWN_DOMAIN, make_custom
from engine.graph.limits import Allowance
from engine.graph.stated import Stated
from engine.graph.values import IR_VERSION, OPSET, attribute, constant_input, is_constant, name_of
from engine.importers.onnx.agreement import require_declared_attributes
from engine.importers.onnx.editing import (
    Editor,
    Unsupported,
    all_graphs,
    become,
    remove_unused,
    set_constant,
    subgraphs,
    values_of,
    values_read,
)
from engine.importers.onnx.folding import fold, fold_literal
from engine.importers.onnx.inputs import declared_dims
from engine.importers.onnx.newer_opsets import is_revised
from engine.importers.onnx.opsets import convert_node
from engine.importers.onnx.padding import make_pads_explicit
from engine.importers.onnx.quantized_operators import expand_quantized
from engine.importers.onnx.shapes import infer_outputs, is_standard
from engine.importers.onnx.single_node import NodeRunner, is_plain_tensor
from engine.importers.onnx.stating import state_activations, stated_constant
from engine.importers.onnx.trained_ranges import trained_ranges

_LISTED_TENSOR_SIZE = 16


def lower(
    model: ir.Model, symbols: Mapping[str, int], allowance: Allowance
) -> tuple[list[SourceLayer], dict[str, Stated]]:
    """Bring a model with pinned inputs to our form. Return its layers, and what it states."""
    graph = model.graph
    source_opset = model.opset_imports.get("", OPSET)
    model.ir_version, model.opset_imports[""] = IR_VERSION, OPSET
    _import_used_domains(model)
    remove_unused(graph)
    lowering = _Lowering(model, source_opset, symbols, allowance)
    for node in list(graph):
        lowering.visit(node)
    stated = lowering.finish_stating() or trained_ranges(graph)
    _import_used_domains(model)
    _require_plain_ends(graph)
    return _remaining(lowering.layers, graph), stated


def _import_used_domains(model: ir.Model) -> None:
    used = {"", *(node.domain for scope in all_graphs(model.graph) for node in scope)}
    versions = {domain: model.opset_imports.get(domain, 1) for domain in sorted(used)}
    model.opset_imports.clear()
    model.opset_imports.update(versions)


def _require_plain_ends(graph: ir.Graph) -> None:
    for value in (*graph.inputs, *graph.outputs):
        if value.type is not None and not is_plain_tensor(value):
            raise InputError(
                f"'{value.name}' has type {value.type}: the network's inputs and outputs must be "
                "tensors of floats, integers or booleans, of a width that NumPy has"
            )


def _remaining(layers: list[SourceLayer], graph: ir.Graph) -> list[SourceLayer]:
    sources = {name for node in graph for name in sources_of(node)}
    variable = {value.name for value in values_of(graph) if not is_constant(value)}
    return [
        replace(
            layer,
            inputs=tuple(name for name in layer.inputs if name in variable),
            outputs=tuple(name for name in layer.outputs if name in variable),
        )
        for layer in layers
        if layer.name in sources
    ]


class _Lowering:
    def __init__(
        self, model: ir.Model, source_opset: int, symbols: Mapping[str, int], allowance: Allowance
    ) -> None:
        self.layers: list[SourceLayer] = []
        self._stated: dict[str, Stated] = {}
        self._graph = model.graph
        self._opset = source_opset
        self._symbols = symbols
        self._editor = Editor(model.graph)
        self._runner = NodeRunner(model.opset_imports, allowance)
        for value in values_of(model.graph):
            if value.const_value is not None:
                set_constant(value, value.const_value)
            if value.name:
                self._editor.value_names.keep(value.name)

    def visit(self, node: ir.Node) -> None:
        layer = self._record(node)
        try:
            if not fold_literal(node) and not self._inline_known_branch(node):
                self._lower(node)
        except InputError as error:
            raise InputError(
                error.message, error.file, error.line, error.layer or layer.name
            ) from None
        except (TypeError, ValueError, IndexError, AttributeError) as error:
            message = f"{layer.type} has malformed inputs or attributes: {error}"
            raise InputError(message, layer=layer.name) from error

    def finish_stating(self) -> dict[str, Stated]:
        own_names = {name for layer in self.layers for name in layer.outputs}
        stated = self._stated | state_activations(self._graph, self._editor, own_names)
        left = {value.name for value in values_of(self._graph)}
        return {name: entry for name, entry in stated.items() if name in left}

    def _record(self, node: ir.Node) -> SourceLayer:
        name = self._name(node)
        set_sources(node, [name])
        layer = SourceLayer(
            name,
            node.op_type,
            tuple(name_of(value) for value in values_read(node)),
            tuple(value.name for value in node.outputs if value.name),
            {key: _plain(found.value) for key, found in node.attributes.items()},
        )
        self.layers.append(layer)
        self._name_outputs(node)
        return layer

    def _name(self, node: ir.Node) -> str:
        names = self._editor.node_names
        stem = next((value.name for value in node.outputs if value.name), node.op_type)
        node.name = names.keep(node.name) if node.name else names.fresh(stem)
        return node.name

    def _name_outputs(self, node: ir.Node) -> None:
        """Drop omitted outputs and unread masks from the end, and name the others."""
        while len(node.outputs) > 1 and node.op_type != "Split":
            last = node.outputs[-1]
            unread = not last.uses() and not last.is_graph_output()
            if last.name and not (unread and node.op_type == "Dropout"):
                break
            node.resize_outputs(len(node.outputs) - 1)
        for value in node.outputs:
            value.name = value.name or self._editor.value_names.fresh(f"{node.name}/unused")

    def _inline_known_branch(self, node: ir.Node) -> bool:
        """Exporters guard shape-dependent steps with If, which pinned shapes decide."""
        if (node.domain, node.op_type) != ("", "If"):
            return False
        if (condition := constant_input(node, 0)) is None:
            return False
        if condition.size != 1:
            raise InputError(
                f"its condition must be one value, not of shape {list(condition.shape)}"
            )
        side = "then_branch" if condition.item() else "else_branch"
        branch = attribute(node, side)
        if not isinstance(branch, ir.Graph) or len(branch.outputs) != len(node.outputs):
            raise InputError(f"If needs a {side} with {len(node.outputs)} outputs")
        results, nodes = list(branch.outputs), list(branch)
        weights = list(branch.initializers.values())
        for value in values_of(branch):
            value.name = value.name and self._editor.value_names.keep(value.name)
        branch.outputs.clear()
        branch.initializers.clear()
        for value in weights:
            self._graph.register_initializer(value)
        branch.remove(nodes)
        node.prepend(nodes)
        for old, result in zip(node.outputs, results, strict=True):
            new = self._editor.before(node, "Identity", [result])
            new.name = old.name
            old.replace_all_uses_with(new, replace_graph_outputs=True)
        links = self._editor.take_inserted()
        self._graph.remove(node, safe=True)
        for inner in nodes:
            self.visit(inner)
        for link in links:
            self._settle(link)
        return True

    def _lower(self, node: ir.Node) -> None:
        try:
            self._convert(node)
            expand_quantized(node, self._editor)
        except Unsupported as reason:
            self._editor.take_inserted()
            self._set_aside(node, reason)
            return
        for step in (*self._editor.take_inserted(), node):
            if step.graph is self._graph:
                self._settle(step)

    def _convert(self, node: ir.Node) -> None:
        require_declared_attributes(node, self._opset)
        convert_node(node, self._opset, self._editor)
        for graph in subgraphs(node):
            for inner in list(graph):
                self._name(inner)
                inherit(inner, node)
                for value in inner.outputs:
                    value.shape = None
                self._convert(inner)

    def _settle(self, node: ir.Node) -> None:
        """Give a converted node's outputs their shapes, and fold it if that can be done."""
        if is_standard(node) and any(value.type is None for value in values_read(node)):
            self._trust_declared(node)
            return
        make_pads_explicit(node)
        try:
            self._infer(node)
        except Unsupported as reason:
            self._set_aside(node, reason)
            return
        stated, results = stated_constant(node, self._stated), node.outputs
        if fold(node, self._runner):
            self._stated |= {name_of(results[0]): stated} if stated else {}
        elif _casts_to_same_type(node):
            become(node, "Identity", node.inputs)

    def _infer(self, node: ir.Node) -> None:
        declared = [value.shape for value in node.outputs]
        for value in node.outputs:
            value.shape = None  # the file's own shapes may date from another input size
        try:
            infer_outputs(node, self._runner)
        except InputError as error:
            if is_revised(node, self._opset):
                raise Unsupported(f"in opset {OPSET}, {error.message}") from None
            raise
        except Unsupported:
            for value, shape in zip(node.outputs, declared, strict=True):
                value.shape = shape if value.shape is None else value.shape
            raise
        for value, shape in zip(node.outputs, declared, strict=True):
            if value.shape is None and shape is not None:
                value.shape = ir.Shape([None] * len(shape))

    def _set_aside(self, node: ir.Node, reason: Unsupported) -> None:
        if subgraphs(node):
            node.domain = UNKNOWN_DOMAIN
        elif make_custom(node, {key: _whole(a.value) for key, a in node.attributes.items()}):
            return
        log.warning("Layer '%s' (%s) cannot be run: %s", sources_of(node)[0], node.op_type, reason)
        self._trust_declared(node)

    def _trust_declared(self, node: ir.Node) -> None:
        """Where nothing can be inferred, what the file says is the best there is."""
        for value in node.outputs:
            if (dims := declared_dims(value)) is not None:
                sizes = [self._symbols.get(dim) if isinstance(dim, str) else dim for dim in dims]
                value.shape = ir.Shape(sizes)


def _casts_to_same_type(node: ir.Node) -> bool:
    x = node.inputs[0] if (node.domain, node.op_type) == ("", "Cast") else None
    return x is not None and x.dtype == node.outputs[0].dtype


def _whole(value: Any) -> Any:
    return value.numpy() if isinstance(value, ir.Tensor) else _plain(value)


def _plain(value: Any) -> Any:
    """An attribute's value as numbers, text and lists."""
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, ir.Graph):
        return f"graph of {len(value)} nodes"
    if isinstance(value, ir.Tensor):
        if value.size <= _LISTED_TENSOR_SIZE:
            return value.numpy().tolist()
        return f"{value.dtype.name.lower()} tensor {value.shape}"
    return str(value)
