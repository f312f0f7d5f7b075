"""Putting the graph together, operator by operator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.events import log
from engine.graph.ancestry import SourceLayer, sources_of
from engine.graph.blame import blamed_on
from engine.graph.custom import UNSHAPED_DOMAIN, make_custom
from engine.graph.editing import drop_unused
from engine.graph.layout import channels_first, inverse, plain, set_order
from engine.graph.limits import require_bounded, require_layer_count, require_nesting
from engine.graph.model import Model, shapes_by_name
from engine.graph.values import IR_VERSION, Shape, has_static_shape, is_constant, name_of
from engine.importers.channels_last.builder import Builder, Tensor
from engine.importers.channels_last.source import Declared, Operator, Source
from engine.importers.channels_last.step import Dialect, Step
from engine.importers.onnx.editing import Unsupported

MAX_UNROLLED = 50_000  # operators, in all turns of all loops
_UNDECLARED = Declared()


def assemble(source: Source, dialect: Dialect, path: Path, shapes: Mapping[str, Shape]) -> Model:
    if not source.inputs or not source.outputs:
        raise InputError(f"the network has no {'inputs' if source.outputs else 'outputs'}")
    require_layer_count(len(source.operators))
    assembly = _Assembly(source, dialect, path)
    assembly.add_inputs(_input_shapes(source, shapes))
    for operator in source.operators:
        assembly.add_layer(operator)
    assembly.add_outputs()
    return assembly.model(path)


def _input_shapes(source: Source, pinned: Mapping[str, Shape]) -> dict[str, Shape]:
    shapes = shapes_by_name(pinned, source.inputs)
    for name in source.inputs:
        declared = source.tensors[name].shape
        if name in shapes:
            if declared is not None and len(declared) != len(shapes[name]):
                given = list(shapes[name])
                raise InputError(f"input '{name}' has {len(declared)} axes, unlike {given}")
        elif declared is None:
            raise InputError(f"the file does not state the shape of input '{name}': give it one")
        elif any(size < 1 for size in declared[1:]):
            raise InputError(f"input '{name}' has open sizes, {list(declared)}: give it a shape")
        else:
            shapes[name] = tuple(max(size, 1) for size in declared)
        with blamed_on(layer=name):
            require_bounded(shapes[name])
    return shapes


def _window_feeders(source: Source, dialect: Dialect) -> set[str | None]:
    """The tensors that reach a convolution or the like with their axes as they are."""
    feeders: set[str | None] = set()
    for operator in reversed(source.operators):
        passes_on = operator.type not in dialect.reordering and feeders & {*operator.outputs}
        if passes_on or dialect.is_window(operator):
            feeders.update(operator.inputs)
    return feeders


@dataclass
class _Unrolling:
    """What all passes through subgraphs share."""

    operators: int = 0
    constants: dict[int, Tensor] = field(default_factory=dict)  # by the id of what is declared


class _Scope:
    """The tensors of the main graph, or of one pass through a subgraph."""

    def __init__(
        self, source: Source, dialect: Dialect, builder: Builder, caller: "_Scope | None" = None
    ) -> None:
        self.source = source
        self.dialect = dialect
        self.builder = builder
        self.depth: int = caller.depth + 1 if caller else 0
        self.unrolling: _Unrolling = caller.unrolling if caller else _Unrolling()
        self.tensors: dict[str, Tensor] = {}
        self.feeders = _window_feeders(source, dialect)

    def tensor(self, name: str) -> Tensor:
        if name not in self.tensors:
            declared = self.source.tensors.get(name, _UNDECLARED)
            if declared.array is None:
                raise InputError(f"the graph uses '{name}', which nothing before it produces")
            constants = self.unrolling.constants
            if id(declared) not in constants:
                unique = self.builder.names.fresh(name) if self.depth else name
                value = self.builder.constant(declared.array, unique, declared.coding)
                constants[id(declared)] = Tensor(value)
            self.tensors[name] = constants[id(declared)]
        return self.tensors[name]

    def lower(self, operator: Operator) -> list[Tensor]:
        operands = [None if name is None else self.tensor(name) for name in operator.inputs]
        declared = [self.source.tensors.get(name, _UNDECLARED) for name in operator.outputs]
        feeds = not self.feeders.isdisjoint(operator.outputs)
        step = Step(self.builder, operator, operands, declared, feeds, self._call)
        if operator.type not in self.dialect.lowerings:
            return _set_aside(step, built_in=operator.type in self.dialect.host_layers)
        if not all(has_static_shape(tensor.value) for tensor in operands if tensor):
            return _set_aside(step, lacks_shapes=True)
        try:
            return self._lowered(step)
        except Unsupported as reason:
            layer = self.builder.layer
            log.warning("Layer '%s' (%s) cannot be run: %s", layer, operator.type, reason)
            return _set_aside(step)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{operator.type} has malformed inputs or options: {error}") from error

    def _lowered(self, step: Step) -> list[Tensor]:
        made = self.dialect.lowerings[step.operator.type](step)
        made = [made] if isinstance(made, Tensor) else made
        if len(made) < len(step.results):
            raise Unsupported(f"only {len(made)} of its outputs can be computed")
        results = [
            self._coded(self.dialect.finish(step, tensor, declared), declared)
            for tensor, declared in zip(made, step.results, strict=False)
        ]
        for name, setting in step.operator.options.items():
            if name not in step.options_read and not self.dialect.is_idle_option(name) and setting:
                raise Unsupported(f"its option {name} = {setting} is not handled")
        return results

    def _coded(self, tensor: Tensor, declared: Declared) -> Tensor:
        """The tensor in a value of its own, with the coding that the file gives it."""
        builder, coding = self.builder, declared.coding
        if (array := tensor.array) is not None:
            if coding is None:
                return tensor if tensor.held_order is None else Tensor(builder.constant(array))
            limits = np.iinfo(coding.dtype)
            codes = np.round(array / coding.scales[0]) + coding.zero_points[0]
            coding = replace(coding, codes=codes.clip(limits.min, limits.max).astype(coding.dtype))
            return Tensor(builder.constant(array, coding=coding))
        value = tensor.value
        if value in builder.spoken_for or value.is_graph_input():
            value = builder.op("Identity", value)
        builder.spoken_for.add(value)
        builder.codings.pop(value, None)
        if coding is not None:
            builder.codings[value] = coding
        return Tensor(value, tensor.held_order)

    def _call(self, source: Source, arguments: Sequence[Tensor]) -> list[Tensor]:
        if not isinstance(source, Source):
            raise InputError("it names no subgraph")
        require_nesting(self.depth + 1)
        self.unrolling.operators += max(len(source.operators), 1)
        if self.unrolling.operators > MAX_UNROLLED:
            raise InputError(f"its loops unroll past the limit of {MAX_UNROLLED:,} operators")
        if len(arguments) != len(source.inputs):
            raise InputError(
                f"it gives {len(arguments)} inputs to a subgraph of {len(source.inputs)}"
            )
        inner = _Scope(source, self.dialect, self.builder, self)
        inner.tensors.update(zip(source.inputs, arguments, strict=True))
        for operator in source.operators:
            inner.tensors.update(zip(operator.outputs, inner.lower(operator), strict=True))
        return [inner.tensor(name) for name in source.outputs]


def _set_aside(step: Step, built_in: bool = False, lacks_shapes: bool = False) -> list[Tensor]:
    """A node in the source's layout: a custom layer's, or one that keeps the graph whole."""
    builder, operator = step.builder, step.operator
    operands = [builder.held(tensor) if tensor else None for tensor in step.operands]
    node = builder.node(operator.type, operands, len(step.results), {})
    builder.graph.append(node)
    for value, declared in zip(node.outputs, step.results, strict=True):
        value.dtype = ir.DataType.from_numpy(declared.dtype)
        # Converters write an empty shape where they do not know one.
        if declared.shape and min(declared.shape) >= 0:
            require_bounded(declared.shape)
            value.shape = ir.Shape(declared.shape)
        if declared.coding is not None:
            builder.codings[value] = declared.coding
    builder.spoken_for.update(node.outputs)
    if lacks_shapes:
        node.domain = UNSHAPED_DOMAIN
    else:
        make_custom(node, _plain_options(operator), built_in)
    return [Tensor(value) for value in node.outputs]


def _plain_options(operator: Operator) -> dict[str, Any]:
    return {name: _plain_data(setting) for name, setting in operator.options.items()}


def _plain_data(setting: Any) -> Any:
    if isinstance(setting, Source):
        return f"graph of {len(setting.operators)} operators"
    return setting.name if isinstance(setting, np.dtype) else setting


class _Assembly:
    def __init__(self, source: Source, dialect: Dialect, path: Path) -> None:
        written = [name for operator in source.operators for name in operator.outputs]
        self.builder = Builder(path, [*source.tensors, *written])
        self.scope = _Scope(source, dialect, self.builder)
        self.source = source
        self.layers: list[SourceLayer] = []
        self.pictures: set[str] = set()  # the inputs that are yet to be turned channels first

    def add_inputs(self, shapes: Mapping[str, Shape]) -> None:
        for name in self.source.inputs:
            declared = self.source.tensors[name]
            value = ir.val(name, ir.DataType.from_numpy(declared.dtype), shapes[name])
            self.builder.graph.inputs.append(value)
            self.scope.tensors[name] = Tensor(value)
            if declared.coding is not None:
                self.builder.codings[value] = declared.coding
            if name in self.scope.feeders and len(shapes[name]) > 2:
                self.pictures.add(name)

    def add_layer(self, operator: Operator) -> None:
        self.builder.layer = operator.name
        tensors = self.scope.tensors
        try:
            for name in sorted(self.pictures.intersection(operator.inputs)):
                self.pictures.remove(name)
                order = channels_first(tensors[name].rank)
                tensors[name] = Tensor(self.builder.held(tensors[name], order), order)
            results = self.scope.lower(operator)
            for name, tensor in zip(operator.outputs, results, strict=True):
                if name in tensors:
                    raise InputError(f"the tensor '{name}' is written twice")
                tensors[name] = tensor
                if tensor.array is None:
                    self._name(tensor, name)
        except InputError as error:
            raise InputError(
                error.message, error.file, error.line, operator.name
            ) from error.__cause__
        read = [name for name in operator.inputs if name and tensors[name].array is None]
        made = [name for name in operator.outputs if tensors[name].array is None]
        options = _plain_options(operator)
        self.layers.append(SourceLayer(operator.name, operator.type, (*read,), (*made,), options))

    def _name(self, tensor: Tensor, name: str) -> None:
        order = tensor.held_order
        if order is not None:
            set_order(tensor.value, order)
        if name in self.source.outputs and order is not None and order != plain(len(order)):
            tensor.value.name = self.builder.names.fresh(f"{name}/channels_first")
            value = self.builder.moved("Transpose", tensor.value, perm=inverse(order))
        else:
            value = tensor.value
        value.name = name
        if name in self.source.outputs:
            self.builder.graph.outputs.append(value)

    def add_outputs(self) -> None:
        graph = self.builder.graph
        known = {value.name: value for value in (*graph.inputs, *graph.outputs)}
        graph.outputs.clear()
        for name in dict.fromkeys(self.source.outputs):
            if name not in known:
                array = self.scope.tensor(name).array
                assert array is not None
                self.scope.tensor(name).value.name = self.builder.names.fresh(name)
                known[name] = self.builder.constant(array, name)
            graph.outputs.append(known[name])

    def model(self, path: Path) -> Model:
        graph = self.builder.graph
        drop_unused(graph)
        values = [*graph.outputs, *(v for node in graph for v in (*node.inputs, *node.outputs))]
        for value in dict.fromkeys(values):
            if value is not None and is_constant(value):
                graph.register_initializer(value)
        graph.opset_imports.update({node.domain: 1 for node in graph if node.domain})
        codings = self.builder.codings
        stated = {name_of(v): codings[v] for v in (*graph.inputs, *values) if v in codings}
        alive = {name for node in graph for name in sources_of(node)}
        layers = [layer for layer in self.layers if layer.name in alive and layer.outputs]
        onnx_model = ir.Model(graph, ir_version=IR_VERSION)
        return Model(onnx_model, layers, self.scope.dialect.format, path, stated=stated)
