"""The edits that rules make to a graph, with names and ancestry kept right."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.graph.ancestry import inherit, set_sources, sources_of
from engine.graph.stated import Stated
from engine.graph.values import Shape, is_constant, name_of, sole_consumer


def constant_value(name: str, numbers: np.ndarray | Sequence[int] | float) -> ir.Value:
    """In float32 or int64. `ir.val` and `ir.tensor` would spend half a millisecond on checks."""
    array = np.asarray(numbers)
    stored = np.asarray(array, np.float32 if array.dtype.kind == "f" else np.int64, order="C")
    tensor = ir.Tensor(stored, name=name)
    value = ir.Value(name=name, type=ir.TensorType(tensor.dtype), shape=tensor.shape)
    value.const_value = tensor
    return value


class Editor:
    def __init__(self, graph: ir.Graph, apart: Collection[str], stated: dict[str, Stated]) -> None:
        self.graph = graph
        self.stated = stated
        self._apart = set(apart)
        values = [*graph.inputs, *(value for node in graph for value in node.outputs)]
        self._taken = {value.name for value in values} | set(graph.initializers)
        self._numbers = itertools.count(1)

    def _fresh(self, hint: str) -> str:
        return next(name for n in self._numbers if (name := f"{hint}~{n}") not in self._taken)

    def mergeable_producer(self, node: ir.Node, value: ir.Value | None) -> ir.Node | None:
        """The node that makes this input, if the two may become one."""
        is_rounded = value is not None and value.name in self.stated
        return None if is_rounded else self.sole_producer(node, value)

    def sole_producer(self, node: ir.Node, value: ir.Value | None) -> ir.Node | None:
        """The same, for merges that leave every rounding of a quantized file as it is."""
        producer = None if value is None else value.producer()
        if value is None or producer is None or producer.domain or sole_consumer(value) is not node:
            return None
        ours, theirs = set(sources_of(node)), set(sources_of(producer))
        return None if (ours ^ theirs) & self._apart else producer

    def same_coding(self, first: ir.Value, second: ir.Value) -> bool:
        """Whether the file states the same of both, or nothing of either."""
        ours, theirs = self.stated.get(name_of(first)), self.stated.get(name_of(second))
        if ours is None or theirs is None:
            return ours is theirs
        return (
            ours.dtype == theirs.dtype
            and np.array_equal(ours.scales, theirs.scales)
            and np.array_equal(ours.zero_points, theirs.zero_points)
        )

    def restate(self, value: ir.Value, twin: ir.Value) -> None:
        """The twin holds the value's numbers in another arrangement, and so has its coding."""
        stated = self.stated.get(name_of(value))
        if stated is not None and stated.scales.size == 1:
            self.stated[name_of(twin)] = stated

    def constant(self, array: np.ndarray | Sequence[int] | float) -> ir.Value:
        value = constant_value(self._fresh("constant"), array)
        self.graph.register_initializer(value)
        return value

    def node(
        self,
        op_type: str,
        inputs: Sequence[ir.Value | None],
        attributes: Mapping[str, Any] | None = None,
        shape: Shape | None = None,
    ) -> ir.Node:
        """A float node for `replace`. The last of a replacement needs no shape."""
        name = self._fresh(op_type)
        output = ir.val(name, ir.DataType.FLOAT, shape)
        return ir.node(op_type, inputs, attributes or {}, outputs=[output], name=name)

    def replace(self, old: Sequence[ir.Node], new: Sequence[ir.Node]) -> None:
        """The last new node takes over the output, and its name, from the last old one."""
        for node in new:
            inherit(node, *old)
        result, heir = old[-1].outputs[0], new[-1].outputs[0]
        heir.name, heir.shape = result.name, result.shape
        self.graph.insert_after(old[-1], new)
        result.replace_all_uses_with(heir, replace_graph_outputs=True)
        self.graph.remove(old, safe=True)

    def bypass(self, node: ir.Node) -> bool:
        """Remove a node that changes nothing, unless it stands between two public names."""
        source, result = node.inputs[0], node.outputs[0]
        assert source is not None
        producer = source.producer()
        before, after = self.stated.get(name_of(source)), self.stated.get(name_of(result))
        if after is not None and not self.same_coding(source, result):
            return False
        if result.is_graph_output():
            if producer is None or source.is_graph_output():
                return False
            source.name = name_of(result)
            if before is not None:
                self.stated[source.name] = before
        if producer is not None and not self._apart.intersection(sources_of(node)):
            inherit(producer, producer, node)
        result.replace_all_uses_with(source, replace_graph_outputs=True)
        self.graph.remove(node, safe=True)
        return True

    def merge(self, node: ir.Node, twin: ir.Node) -> None:
        """Let an earlier node that gives the same numbers stand for this one, if it may."""
        result, same = node.outputs[0], twin.outputs[0]
        is_apart = self._apart.intersection((*sources_of(node), *sources_of(twin)))
        if not is_apart and not result.is_graph_output() and self.same_coding(result, same):
            inherit(twin, twin, node)
            result.replace_all_uses_with(same)
            self.graph.remove(node, safe=True)

    def compute_constant_outputs(self) -> None:
        """Give each constant output a node, so that some segment of the network makes it."""
        for index, value in enumerate(self.graph.outputs):
            if is_constant(value):
                name = name_of(value)
                value.name = self._fresh("constant")
                output = ir.val(name, value.dtype, value.shape)
                node = ir.node("Identity", [value], outputs=[output], name=self._fresh("Identity"))
                set_sources(node, [name])
                self.graph.append(node)
                self.graph.outputs[index] = output
