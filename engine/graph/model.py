"""An imported network."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir

from engine.errors import InputError
from engine.files import MAX_FILE_BYTES
from engine.graph.ancestry import SourceLayer, sources_of
from engine.graph.blame import blamed_on
from engine.graph.custom import CUSTOM_LAYER_ADVICE, UNKNOWN_DOMAIN, UNSHAPED_DOMAIN
from engine.graph.limits import require_bounded, require_bounded_node
from engine.graph.runtime import Arrays, FloatSession, checked_inputs
from engine.graph.stated import Stated
from engine.graph.values import Shape, name_of, shape_of

# Among pinned shapes, this name stands for every input that has none of its own.
ANY_INPUT = "*"


def shapes_by_name(shapes: Mapping[str, Shape], inputs: Iterable[str]) -> dict[str, Shape]:
    names = list(inputs)
    named = {name: shape for name, shape in shapes.items() if name != ANY_INPUT}
    if strangers := [name for name in named if name not in names]:
        raise InputError(f"a shape is given for '{strangers[0]}', but the inputs are {names}")
    return dict.fromkeys(names, shapes[ANY_INPUT]) | named if ANY_INPUT in shapes else named


class Model:
    """A float network, with the names and layers of the file that it came from.

    Importers hand over a graph in topological order, with unique names, weights as initializers,
    ancestry on every node, and a type and static shape on every value whose shape does not
    depend on the data.
    """

    def __init__(
        self,
        onnx_model: ir.Model,
        layers: Iterable[SourceLayer],
        format: str,
        path: Path,
        has_weights: bool = True,
        stated: Mapping[str, Stated] | None = None,
    ) -> None:
        self.onnx_model = onnx_model
        self.layers = {layer.name: layer for layer in layers}
        self.format = format
        self.path = path
        self.has_weights = has_weights  # if not, initializers have the right shapes only
        self.stated = dict(stated or {})

    @property
    def graph(self) -> ir.Graph:
        return self.onnx_model.graph

    @property
    def inputs(self) -> dict[str, Shape]:
        """Shapes by name, in the source's order and layout."""
        return {name_of(value): shape_of(value) for value in self.graph.inputs}

    @property
    def typed_inputs(self) -> dict[str, tuple[Shape, np.dtype]]:
        return {
            name_of(value): (shape_of(value), (value.dtype or ir.DataType.FLOAT).numpy())
            for value in self.graph.inputs
        }

    @property
    def outputs(self) -> dict[str, Shape]:
        """Shapes by name, in the source's order and layout. A size that the data decides is -1."""
        return {
            name_of(value): tuple(d if isinstance(d, int) else -1 for d in value.shape or ())
            for value in self.graph.outputs
        }

    @property
    def rounds(self) -> bool:
        """Optimized kernels sum in another order, and a rounding that this flips spreads widely."""
        return any(node.op_type == "QuantizeLinear" for node in self.graph)

    def run(self, inputs: Mapping[str, np.ndarray]) -> Arrays:
        """The float reference: the outputs, by name, for one set of inputs."""
        return self._session.run(self.checked(inputs))

    def checked(self, inputs: Mapping[str, np.ndarray]) -> Arrays:
        return checked_inputs(inputs, self.typed_inputs)

    def copy(self) -> "Model":
        """A model whose graph can be rewritten. The weights' memory is shared."""
        graph, layers = self.onnx_model.clone(), self.layers.values()
        return Model(graph, layers, self.format, self.path, self.has_weights, self.stated)

    def require_bounded(self) -> None:
        """Within the limits that hold for every format."""
        for name, shape in self.inputs.items():
            with blamed_on(self.path, layer=name):
                require_bounded(shape)
        for node in self.graph:
            layer = sources_of(node)[0]
            with blamed_on(
                self.path, self.layers[layer].line if layer in self.layers else None, layer
            ):
                require_bounded_node(node)

    def require_runnable(self) -> None:
        if unknown := self._layers_in(UNKNOWN_DOMAIN):
            message = f"nothing can run these layers: {unknown}. {CUSTOM_LAYER_ADVICE}"
            raise InputError(message, self.path)
        if not self.has_weights:
            remedy = "name the .caffemodel file" if self.format == "caffe" else "this file has none"
            raise InputError(f"the weights are needed: {remedy}", self.path)
        if unshaped := self._layers_in(UNSHAPED_DOMAIN):
            message = f"these layers need inputs whose shapes do not depend on the data: {unshaped}"
            raise InputError(message, self.path)

    def require_convertible(self) -> None:
        self.require_runnable()
        for name, shape in self.inputs.items():
            if 0 in shape:
                message = f"input '{name}' has the shape {list(shape)}, and so holds nothing"
                raise InputError(f"{message}: give it a shape", self.path)

    def session(self, tensors: Iterable[str] = (), threads: int = 0) -> FloatSession:
        """A float session that gives these inner tensors too. 0 threads means all."""
        return FloatSession(self.serialized(tensors), threads, not self.rounds, self.path)

    def serialized(self, tensors: Iterable[str] = ()) -> bytes:
        """As ONNX, with these inner tensors as further outputs."""
        self.require_runnable()
        weights = (value.const_value for value in self.graph.initializers.values())
        if sum(tensor.nbytes for tensor in weights if tensor is not None) > MAX_FILE_BYTES:
            limit = f"the limit of {MAX_FILE_BYTES:,} bytes"
            raise InputError(f"as float32, the weights are larger than {limit}", self.path)
        proto = ir.to_proto(self.onnx_model)
        listed = {output.name for output in proto.graph.output}
        extra = [name for name in dict.fromkeys(tensors) if name not in listed]
        proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in extra)
        return bytes(proto.SerializeToString())

    def _layers_in(self, domain: str) -> str:
        """Such as "Warp ('left', 'right'), Swirl ('last')"."""
        by_type: dict[str, list[str]] = {}
        for node in self.graph:
            if node.domain == domain:
                by_type.setdefault(node.op_type, []).append(f"'{sources_of(node)[0]}'")
        return ", ".join(f"{kind} ({', '.join(names)})" for kind, names in by_type.items())

    @cached_property
    def _session(self) -> FloatSession:
        return self.session()
