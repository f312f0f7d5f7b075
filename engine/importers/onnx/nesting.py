"""How large and deep a graph will be once its functions are inlined, found without doing so."""

from collections.abc import Iterable
from typing import NamedTuple

import onnx

from engine.errors import InputError
from engine.graph.limits import require_layer_count, require_nesting

_FunctionId = tuple[str, str, str]


class _Extent(NamedTuple):
    nodes: int
    depth: int


def require_bounded_graph(model: onnx.ModelProto) -> None:
    """Functions that nothing calls are not measured, and so are dropped."""
    require_layer_count(len(model.graph.node) + len(model.functions))
    functions = {_id(each.domain, each.name, each.overload): each for each in model.functions}
    known: dict[_FunctionId, _Extent | None] = {}  # None while it is being measured

    def of_nodes(nodes: Iterable[onnx.NodeProto], depth: int) -> _Extent:
        require_nesting(depth)
        count = deepest = 0
        for node in nodes:
            graphs = [found.g for found in node.attribute if found.HasField("g")]
            inner = [of_nodes(graph.node, depth + 1) for graph in graphs]
            if (called := _id(node.domain, node.op_type, node.overload)) in functions:
                if graphs or any(each.HasField("g") for each in functions[called].attribute_proto):
                    message = f"the function {node.op_type} takes a graph, which is not read"
                    raise InputError(message, layer=node.name or None)
                inner.append(of_function(called, depth + 1))
            count += 1 + sum(extent.nodes for extent in inner)
            deepest = max([deepest, *(extent.depth + 1 for extent in inner)])
            require_layer_count(count)
        require_nesting(depth + deepest)
        return _Extent(count, deepest)

    def of_function(called: _FunctionId, depth: int) -> _Extent:
        if called not in known:
            known[called] = None
            known[called] = of_nodes(functions[called].node, depth)
        if (extent := known[called]) is None:
            raise InputError(f"the function {called[1]} calls itself")
        return extent

    of_nodes(model.graph.node, 0)
    for index in reversed(range(len(model.functions))):
        each = model.functions[index]
        if _id(each.domain, each.name, each.overload) not in known:
            del model.functions[index]


def _id(domain: str, name: str, overload: str) -> _FunctionId:
    return "" if domain == "ai.onnx" else domain, name, overload
