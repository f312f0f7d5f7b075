"""Reading what a quantized model states, and leaving float operators between its roundings.

Each rounding stays in the graph as one QuantizeLinear and one DequantizeLinear, so that the float
reference is the file's own function.
"""

from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from engine.graph.ancestry import inherit
from engine.graph.stated import Stated
from engine.graph.values import attribute, constant_input, is_constant, name_of, sole_consumer
from engine.importers.onnx.editing import Editor, become, remove_unused, set_input

_CODES = ("int4", "uint4", "int8", "uint8", "int16", "uint16", "int32")
# These give some of their first input's values, so they do the same to codes and to real values.
_PASSING = {
    *("DepthToSpace", "Expand", "Flatten", "Gather", "Identity", "MaxPool", "Reshape", "Slice"),
    *("SpaceToDepth", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"),
}


def stated_constant(node: ir.Node, stated: dict[str, Stated]) -> Stated | None:
    """What is stated of the result of a node that is about to be folded."""
    if node.domain or not node.inputs or (source := node.inputs[0]) is None:
        return None
    if node.op_type == "Transpose" and (before := stated.get(name_of(source))):
        assert before.codes is not None
        order = list(attribute(node, "perm", range(before.codes.ndim)[::-1]))
        axis, codes = order.index(before.axis), before.codes.transpose(order)
        return Stated(before.scales, before.zero_points, before.dtype, axis, codes)
    if node.op_type != "DequantizeLinear" or attribute(node, "block_size", 0):
        return None
    given, scales, zero_points = (constant_input(node, index) for index in range(3))
    if given is None or scales is None or given.dtype.name not in _CODES or not (scales > 0).all():
        return None
    zero_points = np.zeros(1) if zero_points is None else zero_points.ravel()
    zero_points = np.broadcast_to(zero_points.astype(np.int64), scales.size)
    dtype = given.dtype.name.replace("int4", "int8")
    axis = attribute(node, "axis", 1) % given.ndim if scales.size > 1 else 0
    return Stated(scales.ravel(), zero_points, dtype, axis, given.astype(dtype, copy=False))


class _Coding(NamedTuple):
    scale: float
    zero_point: int
    dtype: str

    def stated(self) -> Stated:
        scales = np.array([self.scale], np.float32)
        return Stated(scales, np.array([self.zero_point], np.int64), self.dtype)


def _coding_of(node: ir.Node | None, op_type: str) -> _Coding | None:
    """Of a QuantizeLinear or a DequantizeLinear with one constant scale, in 8 or 16 bits."""
    if node is None or (node.domain, node.op_type) != ("", op_type):
        return None
    codes = node.outputs[0] if op_type == "QuantizeLinear" else node.inputs[0]
    if codes is None or codes.dtype is None or codes.dtype.name.lower() not in _CODES[2:6]:
        return None
    if not all(value is None or is_constant(value) for value in node.inputs[1:]):
        return None
    scale, zero_point = constant_input(node, 1), constant_input(node, 2)
    if scale is None or scale.size != 1 or not 0 < scale.item() < np.inf:
        return None
    if zero_point is not None and zero_point.size != 1:
        return None
    offset = 0 if zero_point is None else int(zero_point.item())
    return _Coding(scale.item(), offset, codes.dtype.name.lower())


def state_activations(graph: ir.Graph, editor: Editor, own_names: set[str]) -> dict[str, Stated]:
    """`own_names` are the tensors that the file itself names."""
    decoding = _Decoding(graph, editor, own_names)
    for node in list(graph):
        if coding := _coding_of(node, "DequantizeLinear"):
            decoding.visit(node, coding)
    remove_unused(graph)
    codings = decoding.codings
    for node in graph:
        coding, source = _coding_of(node, "QuantizeLinear"), next(iter(node.inputs), None)
        if coding and source and node.outputs[0].is_graph_output() and sole_consumer(source):
            codings.setdefault(source, coding)
    return {name_of(value): coding.stated() for value, coding in codings.items()}


class _Decoding:
    """Has each tensor of codes decoded once, as early as can be."""

    def __init__(self, graph: ir.Graph, editor: Editor, own_names: set[str]) -> None:
        self.codings: dict[ir.Value, _Coding] = {}
        self._editor = editor
        self._own_names = own_names
        self._reals: dict[tuple[ir.Value, _Coding], ir.Value] = {}
        # A new node shares the place of the one that it is put beside.
        self._places = {node: place for place, node in enumerate(graph)}

    def visit(self, node: ir.Node, coding: _Coding) -> None:
        codes, result = node.inputs[0], node.outputs[0]
        assert codes is not None
        if (real := self._known(codes, coding, node)) is None:
            if result.name in self._own_names:
                self._keep(codes, coding, result)
                return
            real = self._decoded(codes, coding, node)
        if result.name in self._own_names:
            become(node, "Identity", [real])
            self.codings[result] = coding
        else:
            result.replace_all_uses_with(real)

    def _known(self, codes: ir.Value, coding: _Coding, reader: ir.Node) -> ir.Value | None:
        """The real values, if they can be had with no new rounding."""
        moves: list[ir.Node] = []
        source = codes
        while (source, coding) not in self._reals and (moved := _moved_into(source)):
            moves.append(moved[0])
            source = moved[1]
        real = self._unmoved(source, coding)
        for move in reversed(moves):
            source = move.inputs[0] or source
            real = self._reals.get((source, coding)) or self._decoded(source, coding, reader)
            results = self._twin(move, move.op_type, [real, *move.inputs[1:]])
            if _pads_with_known_code(move):
                self._decode_filling(results[0], coding)
            for old, new in zip(move.outputs, results, strict=True):
                self._keep(old, coding, new)
        return self._reals[codes, coding] if moves else real

    def _unmoved(self, codes: ir.Value, coding: _Coding) -> ir.Value | None:
        maker = codes.producer()
        if maker is None or (codes, coding) in self._reals:
            return self._reals.get((codes, coding))
        source = maker.inputs[0] if maker.inputs else None
        if source is None or is_constant(source):
            return None
        if _coding_of(maker, "QuantizeLinear") == coding:
            if self._is_rounded(source, coding):
                self.codings[source] = coding
                return self._keep(codes, coding, self._twin(maker, "Identity", [source])[0])
            # Some exporters give each reader of a tensor a pair of its own.
            twins = (n for n in source.consumers() if _coding_of(n, "QuantizeLinear") == coding)
            found = (self._reals.get((twin.outputs[0], coding)) for twin in twins)
            if real := next(filter(None, found), None):
                return self._keep(codes, coding, real)
        return None

    def _is_rounded(self, value: ir.Value, coding: _Coding) -> bool:
        waiting: list[ir.Value | None] = [value]
        seen = set()
        while waiting:
            if (part := waiting.pop()) is None or self.codings.get(part, coding) != coding:
                return False
            if part in self.codings or part in seen:
                continue
            seen.add(part)
            maker = part.producer()
            joins = maker is not None and (maker.domain, maker.op_type) == ("", "Concat")
            if maker is None or not (joins or _passes(maker)):
                return False
            waiting += maker.inputs if joins else maker.inputs[:1]
        return True

    def _decoded(self, codes: ir.Value, coding: _Coding, reader: ir.Node) -> ir.Value:
        """A DequantizeLinear like the reader, which counts as part of what made the codes."""
        real = self._editor.before(reader, "DequantizeLinear", [codes, *reader.inputs[1:]])
        decoder, maker = real.producer(), codes.producer()
        assert decoder is not None
        if maker is not None:
            maker.append(decoder)
            inherit(decoder, maker)
        self._editor.take_inserted()
        self._places[decoder] = self._places[maker or reader]
        self._take_over(codes, real)
        return self._keep(codes, coding, real)

    def _twin(self, node: ir.Node, op_type: str, inputs: list[ir.Value | None]) -> list[ir.Value]:
        """A node on real values, just before the first that could read it."""
        attributes = node.attributes if op_type == node.op_type else {}
        twin = ir.node(op_type, inputs, attributes, num_outputs=len(node.outputs))
        twin.name = self._editor.node_names.fresh(f"{node.name}/real")
        inherit(twin, node)
        made = inputs[0].producer() if inputs[0] else None
        last = max(filter(None, (made, node)), key=self._places.__getitem__)
        last.append(twin)
        self._places[twin] = self._places[last]
        for old, new in zip(node.outputs, twin.outputs, strict=True):
            new.name = self._editor.value_names.fresh(f"{old.name}/real")
            self._take_over(old, new)
        return list(twin.outputs)

    def _take_over(self, codes: ir.Value, real: ir.Value) -> None:
        """The user's name goes to the real values, which is what every view shows."""
        real.dtype, real.shape = ir.DataType.FLOAT, codes.shape
        if codes.name in self._own_names and codes.producer() and not codes.is_graph_output():
            name, codes.name = codes.name, self._editor.value_names.fresh(f"{codes.name}/codes")
            real.name = name

    def _decode_filling(self, padded: ir.Value, coding: _Coding) -> None:
        pad = padded.producer()
        assert pad is not None
        code = constant_input(pad, 2)
        steps = (0 if code is None else int(code.item())) - coding.zero_point
        filling = np.array(steps * coding.scale, np.float32)
        set_input(pad, 2, self._editor.constant(pad, "value", filling))

    def _keep(self, codes: ir.Value, coding: _Coding, real: ir.Value) -> ir.Value:
        self._reals[codes, coding], self.codings[real] = real, coding
        return real


def _moved_into(codes: ir.Value) -> tuple[ir.Node, ir.Value] | None:
    """The node that made these codes by only moving others, and those others."""
    maker = codes.producer()
    if maker is None or not (_passes(maker) or _pads_with_known_code(maker)):
        return None
    source = next(iter(maker.inputs), None)
    return None if source is None or is_constant(source) else (maker, source)


def _passes(node: ir.Node) -> bool:
    if node.domain or (node.op_type == "MaxPool" and len(node.outputs) > 1):
        return False
    if node.op_type == "Resize":
        crops = attribute(node, "coordinate_transformation_mode") == "tf_crop_and_resize"
        return attribute(node, "mode", "nearest") == "nearest" and not crops
    return node.op_type in _PASSING


def _pads_with_known_code(node: ir.Node) -> bool:
    is_pad = (node.domain, node.op_type) == ("", "Pad")
    return is_pad and all(value is None or is_constant(value) for value in node.inputs[1:])
