"""Finding the layers that do not fit, and putting their cures into the graph."""

import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import networkx as nx
import onnx_ir as ir

from engine.events import DETAILS, STEPS, counted, log
from engine.fitting.catalogue import EXPANSION
from engine.fitting.convolutions import can_expand
from engine.fitting.search import OPERATORS, Cure, Fault, Search, discard, fault_of
from engine.fitting.selections import MOVES
from engine.graph.ancestry import sources_of
from engine.graph.editing import drop_unused
from engine.graph.model import Model
from engine.graph.values import is_static_float, name_of, variable_inputs
from engine.rewrites import folding
from engine.rewrites.editor import Editor
from engine.targets.operations import Operation
from engine.targets.partition import WORTH_A_CROSSING, Partition, data_flow, lack_of, partition
from engine.targets.schema import Target

_CHANGES_NAMED = 4  # at log level 0


class Change(NamedTuple):
    layers: tuple[str, ...]  # of the user's file
    words: str  # what they became
    result: str  # the value that they give, which keeps its name
    loses_scales: bool  # the file stated the quantization of something that is gone


class Fit(NamedTuple):
    model: Model
    partition: Partition
    changes: list[Change]
    # The model as it was given:
    before: Partition
    cured: Mapping[Operation, Change]  # also by an expansion of groups that is left to the export

    def report(self, target: Target) -> None:
        alike: dict[str, list[str]] = {}
        for change in self.changes:
            alike.setdefault(change.words, []).append(change.layers[0])
            log.log(DETAILS, "Rewrote %s as %s", ", ".join(change.layers), change.words)
        for words, names in alike.items():
            more = len(names) - _CHANGES_NAMED
            listed = ", ".join(names[:_CHANGES_NAMED])
            listed += f" and {counted(more, 'other layer')}" * (more > 0)
            log.log(STEPS, "To fit %s, %s became %s", target.name, listed, words)
        if lost := [change.layers[0] for change in self.changes if change.loses_scales]:
            message = "The model's own scales are not all kept in these rewritten layers: %s"
            log.warning(message, ", ".join(lost))


def fit(
    simplified: Model,
    target: Target,
    apart: Collection[str] = (),
    *,
    can_calibrate: bool = True,
) -> Fit:
    """The given model is not changed.

    Groups that only the toolchain refuses are left to the export: the zeros would change no code,
    and only slow a simulation. Without `can_calibrate`, no tensor is made that needs a range.
    """
    before = partition(simplified, target, apart)
    faults = {
        op: fault
        for op, violations in before.violations.items()
        if len(op.nodes) == 1 and op.nodes[0].op_type in OPERATORS
        if (fault := fault_of(op, violations, target)) and set(op.sources).isdisjoint(apart)
    }
    deferred = {}
    for op in [op for op in faults if faults[op] == Fault.GROUPS]:
        del faults[op]
        if can_expand(op.nodes[0]):
            deferred[op] = Change(op.sources, EXPANSION.words, name_of(op.outputs[0]), False)
    barred: set[str] = set()
    search = Search(simplified, target)
    while faults:
        fitter = _Fitter(simplified, target, apart, search, can_calibrate)
        fitter.apply(faults, barred)
        if not fitter.changes:
            break
        after = partition(fitter.model, target, apart)
        if not (useless := fitter.useless(before, after)):
            cured = deferred | fitter.cured
            return Fit(fitter.model, after, fitter.changes, before, cured)
        barred |= useless
    return Fit(simplified, before, [], before, deferred)


class _Fitter:
    def __init__(
        self,
        simplified: Model,
        target: Target,
        apart: Collection[str],
        search: Search,
        can_calibrate: bool,
    ) -> None:
        self.model = simplified.copy()
        self.changes: list[Change] = []
        self.cured: dict[Operation, Change] = {}
        self._twins = dict(zip(simplified.graph, self.model.graph, strict=True))
        self._apart, self._can_calibrate = frozenset(apart), can_calibrate
        self._target = target
        self._costly: set[str] = set()  # the results of changes that add roundings
        self._search = search
        self._made: dict[str | None, Change] = {}  # by the names of the values that they give
        graph = self.model.graph
        self._taken = {v.name for node in graph for v in (*node.inputs, *node.outputs) if v}

    def apply(self, faults: Mapping[Operation, Fault], barred: Collection[str]) -> None:
        graph = self.model.graph
        faulty = {self._twins[op.nodes[0]]: fault for op, fault in faults.items()}
        covers: dict[ir.Node, Change] = {}
        # From the end, so that a run of moves is cured whole, and not piece by piece.
        for node, fault in reversed(_with_later_moves(graph, faulty).items()):
            if node.graph is None or node.outputs[0].name in barred:
                continue
            if cure := self._first_allowed(self._search.cures(node, fault), faulty):
                covers |= dict.fromkeys(cure.old, self._put(cure))
        self.changes.reverse()
        gone = {op: node for op in faults if (node := self._twins[op.nodes[0]]).graph is None}
        self.cured = {op: covers[node] for op, node in gone.items() if node in covers}
        if self.changes:
            self._fold()
            drop_unused(graph)

    def _first_allowed(self, cures: Iterator[Cure], faulty: Collection[ir.Node]) -> Cure | None:
        for cure in cures:
            is_needed = any(node in faulty for node in cure.old)
            is_apart = not self._apart.isdisjoint(sources_of(cure.new[-1]))
            if is_needed and not is_apart and self._has_ranges(cure):
                return cure
            discard(cure.new)
        return None

    def _has_ranges(self, cure: Cure) -> bool:
        """A table of scales, or a quantized file, knows nothing of the tensors that a cure adds."""
        adding = [node for node in cure.new[:-1] if is_static_float(node.outputs[0])]
        if not adding:
            return True
        passes_values = all(node.op_type in (*MOVES, "MaxPool") for node in adding)
        is_stated = cure.old[-1].outputs[0].name in self.model.stated
        return self._can_calibrate and (passes_values or not is_stated)

    def _put(self, cure: Cure) -> Change:
        graph, result = self.model.graph, cure.old[-1].outputs[0]
        name, heir = name_of(result), cure.new[-1].outputs[0]
        names = (new for n in itertools.count(1) if (new := f"{name}~fit{n}") not in self._taken)
        for node in cure.new:
            node.name = node.outputs[0].name = next(names)
            for index, value in enumerate(node.inputs):
                if value and value.const_value is not None and not value.is_initializer():
                    value.name = value.const_value.name = f"{node.name}.{index}"
                    graph.register_initializer(value)
        read = {value for node in cure.new for value in node.inputs}
        gone = {v for node in cure.old for v in node.inputs if v and v not in read}
        inner = {node.outputs[0] for node in cure.old if node.op_type in MOVES}
        loses_scales = any(value.name in self.model.stated for value in gone - inner)
        change = Change(sources_of(cure.new[-1]) or (name,), cure.rewrite.words, name, loses_scales)
        heir.name = name
        graph.insert_after(cure.old[-1], cure.new)
        result.replace_all_uses_with(heir, replace_graph_outputs=True)
        for node in reversed(cure.old):
            if not any(value.uses() or value.is_graph_output() for value in node.outputs):
                graph.remove(node, safe=True)
        self.changes.append(change)
        if not cure.rewrite.is_free:
            self._costly.add(name)
        self._made |= {node.outputs[0].name: change for node in cure.new}
        return change

    def _fold(self) -> None:
        """The scales that cures begin and end with go into their neighbours, where they can."""
        editor = Editor(self.model.graph, self._apart, self.model.stated)
        for node in self.model.graph:
            values = [*node.outputs, *variable_inputs(node)[:1]]
            change = next((self._made[v.name] for v in values if v.name in self._made), None)
            if change is None or node.domain:
                continue
            name = node.outputs[0].name
            if folding.fold_into_weights(editor, node) or folding.merge_affines(editor, node):
                self._made.setdefault(name, change)

    def useless(self, before: Partition, after: Partition) -> set[str]:
        """The changes that stay on the CPU, or that would add roundings and save no crossing."""
        flow = data_flow(after.operations)
        heavy = {op.name for op in before.operations if op.kind in WORTH_A_CROSSING}
        idle = {*after.reasons, *_light_islands(flow, heavy, after)}
        names = {node.outputs[0].name for operation in idle for node in operation.nodes}
        useless = {change.result for name, change in self._made.items() if name in names}
        moved = self._costly & {name_of(value) for op in before.reasons for value in op.outputs}
        left = {name for op in before.reasons for name in op.sources}
        dead_ends = set(filter(self._is_lacking, flow))
        for operation in reversed(list(flow)):
            readers = list(flow.successors(operation))
            if readers and dead_ends.issuperset(readers):
                useless |= moved.intersection(map(name_of, operation.outputs))
                if left.issuperset(operation.sources) and heavy.isdisjoint(operation.sources):
                    dead_ends.add(operation)
        return useless

    def _is_lacking(self, operation: Operation) -> bool:
        """On the CPU for want of its kind, and not as a part of the vendor's own flow."""
        is_hosted = operation.obstacle or operation.kind in self._target.host_layers
        return not is_hosted and bool(lack_of(operation, self._target))


def _light_islands(flow: nx.DiGraph, heavy: set[str], after: Partition) -> Iterator[Operation]:
    """What follows a CPU layer, and has no heavy layer but those that rewrites made."""
    for island in nx.weakly_connected_components(flow.subgraph(set(flow) - set(after.reasons))):
        fed_by_cpu = any(p in after.reasons for op in island for p in flow.predecessors(op))
        if fed_by_cpu and all(heavy.isdisjoint(operation.sources) for operation in island):
            yield from island


def _with_later_moves(graph: ir.Graph, faulty: Mapping[ir.Node, Fault]) -> dict[ir.Node, Fault]:
    """In the graph's order. A move that fits may end a run of moves that does not."""
    found: dict[ir.Node, Fault] = {}
    for node in graph:
        fault = faulty.get(node, Fault.NONE)
        if node.op_type in (*MOVES, "Concat"):
            earlier = (value.producer() for value in variable_inputs(node))
            fault = max([fault, *(found[n] for n in earlier if n in found and n.op_type in MOVES)])
        if fault:
            found[node] = fault
    return found
