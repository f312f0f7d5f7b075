"""Putting the graph together, node by node."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx_ir as ir

from engine.errors import InputError
from engine.events import log
from engine.files import read_bytes
from engine.graph.ancestry import SourceLayer, sources_of
from engine.graph.blame import blamed_on
from engine.graph.custom import UNSHAPED_DOMAIN, make_custom
from engine.graph.editing import drop_unused
from engine.graph.limits import require_layer_count
from engine.graph.model import Model, shapes_by_name
from engine.graph.names import Names
from engine.graph.values import IR_VERSION, Shape, has_static_shape, name_of, new_value, shape_of
from engine.importers.onnx.folding import fold
from engine.importers.tmfile.builder import Builder, GraphUnderway, is_fair
from engine.importers.tmfile.lowering import LOWERINGS
from engine.importers.tmfile.quantization import flaw_of, require_sound_weights, stated_of
from engine.importers.tmfile.reading import read_graph
from engine.importers.tmfile.records import Graph, Kind, Node, Tensor

# Within one layer, the input of such a node can be given the scale of its output.
_KEEP_SCALE = ("Reshape", "Transpose", "Relu", "Clip")


def load_tmfile(path: Path, shapes: Mapping[str, Shape]) -> Model:
    """A quantized file gives a float graph, with its scales in `Model.stated`."""
    return _Import(read_graph(read_bytes(path)), path).model(shapes)


class _Import:
    def __init__(self, source: Graph, path: Path) -> None:
        self.path = path
        self.nodes = [node for node in source.nodes if node.type != "Const"]
        self.inputs = [t for node in self.nodes if node.type == "Input" for t in node.outputs]
        self.outputs = dict.fromkeys(t for node in source.outputs for t in node.outputs)
        self.readers: dict[Tensor, list[Node]] = defaultdict(list)
        self.unit_axes: dict[Tensor, int] = {}  # that are left off the end of its value
        value_names, layer_names = Names(), Names()
        for node in self.nodes:
            node.name = layer_names.fresh(node.name)
            for tensor in node.inputs:
                self.readers[tensor].append(node)
            for tensor in node.outputs:
                tensor.name = value_names.fresh(tensor.name)
        self.net = GraphUnderway(path, value_names)

    def model(self, shapes: Mapping[str, Shape]) -> Model:
        require_layer_count(len(self.nodes))
        require_sound_weights(self.nodes)
        self._require_order()
        self._state_variables()
        is_resized = self._add_inputs(shapes)
        for node in self.nodes:
            if node.type != "Input":
                with blamed_on(layer=node.name):
                    self._add(node, trusts_shapes=not is_resized)
        graph = self.net.graph
        graph.outputs.extend(self.net.values[tensor] for tensor in self.outputs)
        for made in graph:
            if not made.domain and not any(value.is_graph_output() for value in made.outputs):
                with blamed_on(layer=sources_of(made)[0]):
                    fold(made, self.net.runner)
        drop_unused(graph)
        graph.opset_imports.update({node.domain: 1 for node in graph if node.domain})
        return Model(
            ir.Model(graph, ir_version=IR_VERSION),
            map(_source_layer, self.nodes),
            "tmfile",
            self.path,
            self.net.has_weights,
            self.net.stated,
        )

    def _require_order(self) -> None:
        written: set[Tensor] = set()
        for node in self.nodes:
            if not node.outputs:
                raise InputError("it has no output", layer=node.name)
            for tensor in node.inputs:
                if tensor.kind != Kind.CONSTANT and tensor not in written:
                    message = f"it reads '{tensor.name}', which no earlier layer writes"
                    raise InputError(message, layer=node.name)
            for tensor in node.outputs:
                if tensor.kind == Kind.CONSTANT or tensor in written:
                    message = f"it writes '{tensor.name}', which has a value already"
                    raise InputError(message, layer=node.name)
                written.add(tensor)
        if not self.inputs or not self.outputs:
            raise InputError(f"the network has no {'outputs' if self.inputs else 'inputs'}")
        if not written.difference(self.inputs).issuperset(self.outputs):
            raise InputError("an output of the network is not the result of any layer")

    def _state_variables(self) -> None:
        flawed = []
        for tensor in (tensor for node in self.nodes for tensor in node.outputs):
            if flaw := flaw_of(tensor):
                flawed.append(f"'{tensor.name}' has {flaw}")
            elif stated := stated_of(tensor):
                self.net.stated[tensor.name] = stated
        if flawed:
            log.warning("These scales are left out, so samples are needed: %s", "; ".join(flawed))

    def _add_inputs(self, shapes: Mapping[str, Shape]) -> bool:
        """Whether any has another shape than in the file. Tengine too lets its caller choose."""
        shapes = shapes_by_name(shapes, (tensor.name for tensor in self.inputs))
        for tensor in self.inputs:
            shape = tuple(shapes.get(tensor.name, tensor.shape))
            if not shape or not is_fair(shape):
                has = f"the shape {list(shape)}" if shape else "no shape"
                raise InputError(
                    f"input '{tensor.name}' has {has}. Pin it, for example with "
                    f"shapes={{{tensor.name!r}: (1, 3, 224, 224)}} in Python, "
                    "or --set shape=1,3,224,224 on the command line"
                )
            self.net.values[tensor] = new_value(tensor.name, shape)
            self.net.graph.inputs.append(self.net.values[tensor])
        return any(shape_of(self.net.values[tensor]) != tensor.shape for tensor in self.inputs)

    def _add(self, node: Node, trusts_shapes: bool) -> None:
        b = Builder(self.net, node)
        variables = [self.net.values[t] for t in node.inputs if t.kind != Kind.CONSTANT]
        unshaped = [None] * len(node.outputs)
        if node.type not in LOWERINGS:
            opaque = b.append(node.type, b.operands(), unshaped)
            results = opaque.outputs
            if not make_custom(opaque, node.parameters) and trusts_shapes:
                for tensor, value in zip(node.outputs, results, strict=True):
                    if tensor.shape and is_fair(tensor.shape):
                        value.shape = ir.Shape(tensor.shape)
        elif all(map(has_static_shape, variables)):
            results = self._lowered(b)
        else:
            results = b.append(node.type, variables, unshaped).outputs
            b.added[0].domain = UNSHAPED_DOMAIN
        for tensor, value in zip(node.outputs, results, strict=True):
            value.name = tensor.name
            self.net.values[tensor] = value
        self._state_inner_values(b.added)

    def _lowered(self, b: Builder) -> Sequence[ir.Value]:
        node = b.node
        made = LOWERINGS[node.type](b)
        results = [made] if isinstance(made, ir.Value) else made
        if len(results) != len(node.outputs):
            raise b.error(f"it gives {len(results)} results, and has {len(node.outputs)} outputs")
        if node.type in ("FullyConnected", "ReLU"):
            results = [self._with_rank(b, results[0])]
        return [v if v.producer() in b.added else b.op("Identity", v) for v in results]

    def _with_rank(self, b: Builder, value: ir.Value) -> ir.Value:
        """Tengine's dense layer gives N, K, 1, 1 for an image.

        Those axes are put off as long as no reader minds, so that a ReLU can join the layer.
        """
        (output,), source = b.node.outputs, b.node.inputs[0]
        owed = len(b.shape) + self.unit_axes.get(source, 0) - len(shape_of(value))
        readers = {reader.type for reader in self.readers[output]}
        if output not in self.outputs and readers <= {"FullyConnected", "ReLU"}:
            self.unit_axes[output] = owed
            return value
        return b.reshape(value, shape_of(value) + (1,) * owed)

    def _state_inner_values(self, nodes: list[ir.Node]) -> None:
        stated = self.net.stated
        for node in reversed(nodes):
            if node.op_type in _KEEP_SCALE and not node.domain:
                source, result = node.inputs[0], name_of(node.outputs[0])
                if source is not None and source.producer() in nodes and result in stated:
                    stated[name_of(source)] = stated[result]
        for node in nodes:
            if node.op_type == "Reshape" and not node.domain and name_of(node.inputs[0]) in stated:
                found = stated[name_of(node.inputs[0])]
                if found.codes is None:
                    stated.setdefault(name_of(node.outputs[0]), found)


def _source_layer(node: Node) -> SourceLayer:
    inputs = tuple(tensor.name for tensor in node.inputs if tensor.kind != Kind.CONSTANT)
    outputs = tuple(tensor.name for tensor in node.outputs)
    return SourceLayer(node.name, node.type, inputs, outputs, node.parameters)
