"""Steps that are together a function of one 8-bit tensor, replaced by its table of 256 entries.

A SiLU is such a function, whether it is a table and a product on the NPU, or float layers on the
CPU between two conversions. The entries come from running those very steps on every code.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import onnx
import onnx_ir as ir
from msgspec.structs import replace

from engine.graph.extract import extract, inputs_of, outputs_of
from engine.graph.values import name_of
from engine.net.layers import Lookup, Tensor
from engine.net.network import CpuSegment, Network
from engine.simulate.kernels.base import CompiledKernel, Corner
from engine.simulate.kernels.pointwise import LookupKernel
from engine.simulate.kernels.tape import Tape
from engine.simulate.steps import Part, cpu_part, cpu_session, npu_part

# Those that ONNX Runtime computes alike at every place of a tensor. It does not for Exp or Log,
# whose last few elements take other code.
POINTWISE = {
    *("Abs", "Add", "Clip", "Div", "LeakyRelu", "Max", "Min", "Mul", "Neg", "Relu", "Sub"),
    *("Sigmoid", "Tanh"),
}
ENTRIES = 256
BYTES = ("int8", "uint8")


class Table(NamedTuple):
    source: Tensor
    entries: np.ndarray  # from the source's lowest code up


def tabulated(parts: Sequence[Part], network: Network) -> list[Part]:
    """Parts that give the same outputs. A table follows the part that makes its source."""
    finder = _Finder(parts, network)
    kept = [rest for part in parts if (rest := finder.remainder(part))]
    needed = {*network.outputs, *(tensor for part in kept for tensor in part.step.inputs)}
    followers = defaultdict(list)
    for tensor, table in reversed(finder.tables.items()):
        if tensor in needed:
            needed.add(table.source)
            followers[table.source].append(_looked_up(tensor, table))
    result, waiting = [], kept[::-1]
    while waiting:
        result.append(waiting.pop())
        waiting += [part for tensor in result[-1].step.outputs for part in followers[tensor]]
    return result


def every_code(dtype: str) -> np.ndarray:
    return np.sort(np.arange(ENTRIES).astype(dtype))


def entries_from(
    kernel: CompiledKernel, operands: Sequence[np.ndarray], output: Tensor
) -> np.ndarray:
    """A flat kernel's results for the entries of its operands."""
    target = np.empty((1, 1, 1, ENTRIES), output.coding.dtype)
    sources = [entries.reshape(target.shape) for entries in operands]
    Tape([[kernel.calls(sources, target, Corner())]])()
    return target.ravel()


def _looked_up(tensor: Tensor, table: Table) -> Part:
    layer = Lookup(
        name=tensor.name,
        kind="lookup",
        sources=(),
        inputs=(table.source,),
        output=tensor,
        table=table.entries,
    )
    return npu_part(layer, LookupKernel(layer))


class _Finder:
    def __init__(self, parts: Sequence[Part], network: Network) -> None:
        self.tables: dict[Tensor, Table] = {}
        read = (tensor for part in parts for tensor in set(part.step.inputs))
        self._readers = Counter([*network.outputs, *read])
        # A float that is quantized and then dequantized is one Tensor with two values in turn.
        writers = Counter(tensor for part in parts for tensor in part.step.outputs)
        self._steady = {t for t, count in writers.items() if count == 1} - set(network.inputs)

    def remainder(self, part: Part) -> Part | None:
        """Notes the tables among a part's outputs. Gives what is still to be run."""
        if part.segment:
            return self._segment_remainder(part, part.segment)
        if not (part.layer and isinstance(part.kernel, CompiledKernel) and part.kernel.is_flat):
            return part
        output, operands = part.layer.output, [self._table_of(t) for t in part.layer.inputs]
        tables = list(filter(None, operands))
        if len(tables) < len(operands) or not self._can_follow(output, {t.source for t in tables}):
            return part
        entries = entries_from(part.kernel, [table.entries for table in tables], output)
        self.tables[output] = Table(tables[0].source, entries)
        return None

    def _table_of(self, tensor: Tensor) -> Table | None:
        """Bytes that several steps read are made anyway, so they start new tables."""
        is_bytes = tensor.coding.dtype in BYTES
        if tensor in self.tables and not (is_bytes and self._readers[tensor] > 1):
            return self.tables[tensor]
        if is_bytes and tensor in self._steady:
            return Table(tensor, every_code(tensor.coding.dtype))
        return None

    def _can_follow(self, tensor: Tensor, sources: set[Tensor]) -> bool:
        return tensor in self._steady and [source.shape for source in sources] == [tensor.shape]

    def _segment_remainder(self, part: Part, segment: CpuSegment) -> Part | None:
        tables = {t.name: self.tables[t] for t in segment.inputs if t in self.tables}
        if not tables:
            return part
        graph = ir.from_proto(onnx.load_from_string(segment.onnx)).graph
        sources = {name: table.source for name, table in tables.items()}
        nodes = list(_pointwise_nodes(graph, sources))
        tensors = {t.name: t for layer in segment.layers for t in layer.outputs}
        tensors |= {t.name: t for t in (*segment.inputs, *segment.outputs)}
        names = list(map(name_of, outputs_of(nodes)))
        fit = (
            name in tensors and self._can_follow(tensors[name], {sources[name]}) for name in names
        )
        if not names or not all(fit):
            return part
        session = cpu_session(extract(nodes, any_shape=True))
        results = session.run({name: tables[name].entries for name in session.inputs})
        if any(results[name].dtype != tensors[name].coding.dtype for name in names):
            return part
        for name in names:
            self.tables[tensors[name]] = Table(sources[name], results[name].ravel())
        for value in outputs_of(nodes):  # the rest may take it as an input
            value.dtype = ir.DataType.from_numpy(results[name_of(value)].dtype)
        rest = [node for node in graph if node.outputs and name_of(node.outputs[0]) not in sources]
        if not outputs_of(rest):
            return None
        inputs, outputs = (
            tuple(tensors[name_of(value)] for value in values)
            for values in (inputs_of(rest), outputs_of(rest))
        )
        return cpu_part(replace(segment, onnx=extract(rest), inputs=inputs, outputs=outputs))


def _pointwise_nodes(graph: ir.Graph, sources: dict[str, Tensor]) -> Iterator[ir.Node]:
    """Those that depend on one source and on scalars. Their outputs are added to `sources`."""
    for node in graph:
        operands = [value for value in node.inputs if value is not None and not _is_scalar(value)]
        found = {sources.get(name_of(value)) for value in operands}
        is_pointwise = not node.domain and node.op_type in POINTWISE
        if is_pointwise and len(found) == 1 and (source := found.pop()):
            sources[name_of(node.outputs[0])] = source
            yield node


def _is_scalar(value: ir.Value) -> bool:
    return value.const_value is not None and value.const_value.size == 1
