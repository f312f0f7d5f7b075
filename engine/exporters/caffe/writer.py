"""From a simplified model to a Caffe net, one operation after another."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from engine.exporters.caffe import moves, pointwise, windows
from engine.exporters.caffe.naming import name_everything
from engine.exporters.caffe.net import Blob, Flavour, Net
from engine.exporters.dispatch import by_layer_class
from engine.exporters.refusals import Refusals, Unfit
from engine.graph.ancestry import SourceLayer
from engine.graph.model import Model
from engine.graph.values import constant_input, name_of
from engine.net import layers
from engine.net.finish import FloatFinish
from engine.quantize.planning import moves as planned_moves
from engine.quantize.planning import pointwise as planned_pointwise
from engine.quantize.planning import windows as planned_windows
from engine.quantize.planning.common import float_tensor
from engine.targets.operations import Operation, operations_of

_PLANNERS = planned_windows.PLANNERS | planned_pointwise.PLANNERS | planned_moves.PLANNERS
_WRITERS = by_layer_class(
    windows.convolution, windows.dense, windows.pool, windows.mean,
    pointwise.rectifier, pointwise.elementwise,
    moves.reshape, moves.transpose, moves.concat, moves.lone_slice, moves.pad, moves.gather,
    moves.resize,
)  # fmt: skip
# A Caffe model's layers of these types are written as they were read, if no rewrite touched them.
_COPIED = (
    "BNLL", "Exp", "Log", "LRN", "MVN", "Normalize", "Power", "Proposal", "PSROIPooling",
    "Reduction", "ROIPooling", "Threshold", "Upsample",
)  # fmt: skip
_DEPTHWISE = "DepthwiseConv"  # NNIE's own
_IN_PLACE = ("ReLU", "PReLU")
_HOSTS = ("Convolution", _DEPTHWISE, "Deconvolution", "InnerProduct", "Eltwise", "Scale")


def caffe_net(model: Model, flavour: Flavour, marks: Mapping[str, str] = {}) -> Net:
    """`marks` holds, by the tensor that an operation gives, an ending for its layers' names."""
    net, refusals = Net(flavour), Refusals(flavour.format)
    for name, shape in model.inputs.items():
        net.begin(name, name)
        net.inputs[name] = net.add("Input", [], shape, input_param={"shape": {"dim": list(shape)}})
        net.put(name, net.inputs[name])
    writer = _Writer(net, model)
    for operation in writer.operations:
        with refusals.at(operation.name):
            writer.write(operation)
        for tensor in map(float_tensor, operation.outputs):
            if not net.holds(tensor.name):  # it was refused, and the later layers are still tried
                net.put(tensor.name, Blob(tensor.shape))
    for tensor in map(float_tensor, model.graph.outputs):
        with refusals.at(tensor.name):
            _end(net, tensor)
    refusals.raise_if_any(model.path)
    _activate_in_place(net)
    name_everything(net, marks, outputs_name_layers=model.format != "caffe")
    return net


class _Writer:
    def __init__(self, net: Net, model: Model) -> None:
        self._net, self._model = net, model
        self.operations = operations_of(model)
        self._shares = Counter(name for each in self.operations for name in each.sources)
        self._slices: dict[str, list[layers.Slice]] = defaultdict(list)  # by what they cut
        for operation in self.operations:
            for piece in planned_moves.slices(operation) if operation.kind == "slice" else ():
                assert isinstance(piece, layers.Slice)
                self._slices[piece.inputs[0].name].append(piece)

    def write(self, operation: Operation) -> None:
        net, result = self._net, name_of(operation.outputs[0])
        net.begin(operation.name, result)
        if not all(net.holds(name_of(value)) for value in operation.inputs):
            raise Unfit("it reads what no layer gives")
        if whole := self._untouched(operation):
            self._copy(whole, operation)
        elif operation.obstacle:
            raise Unfit(f"Caffe has no layer for this {operation.nodes[0].op_type}")
        elif operation.kind not in _PLANNERS:
            net.put(result, pointwise.function(net, operation))
        else:
            if operation.kind == "slice" and not net.holds(result):
                moves.split(net, self._slices[name_of(operation.inputs[0])])
            for layer in _PLANNERS[operation.kind](operation):
                if not net.holds(layer.output.name):
                    net.put(layer.output.name, self._planned(layer, operation))

    def _planned(self, layer: layers.AnyLayer, operation: Operation) -> Blob:
        net = self._net
        if type(layer) not in _WRITERS:
            raise Unfit(f"Caffe has no layer for this {operation.nodes[0].op_type}")
        if operation.is_range and not net.has("Power") and isinstance(layer, layers.Recode):
            # A toolchain that cannot clip is given the scale at which the codes end there.
            assert isinstance(layer.finish, FloatFinish)
            low = 0 if layer.finish.low == 0 else -np.inf
            return pointwise.clipped(net, net.stored(layer.inputs[0].name), low, np.inf)
        blob: Blob = _WRITERS[type(layer)](net, layer)
        source = self._model.layers.get(operation.name)
        if (
            layer.kind == "depthwise"
            and source
            and source.type == _DEPTHWISE
            and net.has(_DEPTHWISE)
        ):
            net.layers[-1].type = _DEPTHWISE
            del net.layers[-1].parameters["convolution_param"]["group"]
        return blob

    def _untouched(self, operation: Operation) -> SourceLayer | None:
        layer = self._model.layers.get(operation.name)
        if self._model.format != "caffe" or layer is None or operation.kind == "scale":
            return None
        is_whole = operation.sources == (layer.name,) and self._shares[layer.name] == 1
        ends = len(operation.inputs), len(operation.outputs)
        is_wired_alike = ends == (len(layer.inputs), len(layer.outputs))
        is_known = layer.type in _COPIED and self._net.has(layer.type)
        return layer if is_whole and is_wired_alike and is_known else None

    def _copy(self, layer: SourceLayer, operation: Operation) -> None:
        net, results = self._net, list(map(float_tensor, operation.outputs))
        parameters = {key: v for key, v in layer.attributes.items() if key.endswith("_param")}
        factors = constant_input(operation.nodes[-1], 1) if layer.type == "Normalize" else None
        weights = [] if factors is None else [factors.ravel()]
        bottoms = [net.read(float_tensor(value)) for value in operation.inputs]
        shapes = [tensor.shape for tensor in results]
        tops = net.add_several(layer.type, bottoms, shapes, weights, **parameters)
        for tensor, top in zip(results, tops, strict=True):
            net.put(tensor.name, top)


def _end(net: Net, output: layers.Tensor) -> None:
    """Caffe's outputs are the tops that nothing reads, and NNIE's also those that are marked."""
    if not net.holds(output.name):
        raise Unfit("this output is a constant")
    net.begin(output.name, output.name)
    blob = net.read(output) if net.has("Reshape") else net.stored(output.name)
    is_read = any(blob in layer.bottoms for layer in net.layers)
    is_taken = blob in (*net.inputs.values(), *net.outputs.values())
    if is_taken or (is_read and not net.flavour.reads_marks):
        blob = net.add("Power", [blob])
    blob.tensor, net.outputs[output.name] = output.name, blob


def _activate_in_place(net: Net) -> None:
    """That is the form which the vendors' compilers fuse."""
    readers = Counter(blob for layer in net.layers for blob in layer.bottoms)
    hosts = {layer.tops[0]: layer for layer in net.layers if layer.type in _HOSTS}
    for layer in net.layers:
        if layer.type in _IN_PLACE and (blob := layer.bottoms[0]) in hosts:
            # OpenCV could not find a result by its name if a convolution had the same top.
            is_last = layer.tops[0] in net.outputs.values() and net.flavour.names_results
            if readers[blob] == 1 and blob not in net.outputs.values() and not is_last:
                hosts[blob].tops, layer.bottoms = layer.tops, layer.tops
