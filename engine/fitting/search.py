"""Trying rewrites on a node, until the target's rules have nothing against the outcome."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import onnx_ir as ir

from engine.fitting.catalogue import MIRRORING, REWRITES, Rewrite
from engine.fitting.sketching import source_of
from engine.graph.ancestry import set_sources, sources_of
from engine.graph.model import Model
from engine.graph.values import attribute, is_static_float, shape_of, variable_inputs
from engine.targets.kinds import CURVES, kind_of
from engine.targets.operations import Operation, operation_of
from engine.targets.partition import lack_of
from engine.targets.rules import Violation, operation_violations
from engine.targets.schema import Target

_DEEPEST = 4  # rewrites of what a rewrite made
_MOST_TRIALS = 60  # of one rewrite on one layer
# These have no kind, or forms that have none, since no chip runs them as they are.
_KINDLESS = ("Expand", "Gemm", "Mean", "Sub", "Swish")
_CHAINED = ("MaxPool", "AveragePool", "Transpose", "Resize")

OPERATORS = frozenset(name for rewrite in REWRITES for name in rewrite.operators)


class Fault(IntEnum):
    NONE = 0
    DOUBT = 1  # it breaks a limit that is only assumed
    GROUPS = 2  # only its groups are refused, and an export expands them
    CERTAIN = 3


def fault_of(operation: Operation, violations: Iterable[Violation], target: Target) -> Fault:
    faults = [Fault.CERTAIN if lack_of(operation, target) else Fault.NONE]
    for rule in (violation.rule for violation in violations if violation.rule.effect != "caution"):
        if rule.evidence == "assumed":
            faults.append(Fault.DOUBT)
        elif (rule.fact, rule.effect) == ("group", "refused") and target.hardware.expands_groups:
            faults.append(Fault.GROUPS)
        else:
            faults.append(Fault.CERTAIN)
    return max(faults)


class Cure(NamedTuple):
    rewrite: Rewrite
    old: list[ir.Node]  # the last is the node that was asked about
    new: list[ir.Node]  # in no graph yet; the last gives that node's output


class Search:
    def __init__(self, model: Model, target: Target) -> None:
        self._model, self._target = model, target
        self._trials = 0
        self._hopeless: set[str] = set()  # networks repeat their layers

    def cures(self, node: ir.Node, fault: Fault) -> Iterator[Cure]:
        """The best first. One that is not taken must be handed to `discard`."""
        likeness = _likeness(node)
        if likeness in self._hopeless:
            return
        is_hopeless = True
        for tolerated in (Fault.NONE, Fault.DOUBT)[: 1 + (fault > Fault.DOUBT)]:
            for cure in self._cures(node, fault, tolerated, ()):
                is_hopeless = False
                yield cure
        if is_hopeless and likeness:
            self._hopeless.add(likeness)

    def _cures(
        self, node: ir.Node, fault: Fault, tolerated: Fault, path: tuple[Rewrite, ...]
    ) -> Iterator[Cure]:
        if (
            len(path) >= _DEEPEST
            or (path and self._trials > _MOST_TRIALS)
            or not _can_be_spelled(node)
        ):
            return
        rewrites = [rewrite for rewrite in REWRITES if node.op_type in rewrite.operators]
        # What a rewrite made of these is not taken apart again: each step costs accuracy.
        if node.op_type in ("Conv", "Max") if path else fault == Fault.DOUBT:
            rewrites = [rewrite for rewrite in rewrites if rewrite.is_free]
        if node.op_type in CURVES:  # a third turn only comes back to a curve already tried
            rewrites = [rewrite for rewrite in rewrites if path.count(rewrite) < 2]
        if node.op_type == "ConvTranspose" and "deconvolution" not in self._target.layers:
            rewrites = [rewrite for rewrite in rewrites if rewrite is MIRRORING]
        for rewrite in rewrites:
            self._trials = self._trials if path else 0
            for value in rewrite.spell(node):
                self._trials += 1
                new = _unplaced(value)
                old = _covered(node, new)
                for heir in new:
                    set_sources(heir, (name for each in old for name in sources_of(each)))
                is_sound = new and shape_of(value) == shape_of(node.outputs[0])
                if is_sound and self._settle(new, tolerated, (*path, rewrite)):
                    yield Cure(rewrite, old, new)
                else:
                    discard(new)
                if self._trials > _MOST_TRIALS:
                    break

    def _settle(self, nodes: list[ir.Node], tolerated: Fault, path: tuple[Rewrite, ...]) -> bool:
        """Rewrite, in this list, those nodes that do not fit either."""
        if any(size < 1 for node in nodes for size in shape_of(node.outputs[0])):
            return False
        for node in list(nodes):
            fault = self._fault(node)
            if fault <= tolerated or fault == Fault.GROUPS:
                continue
            if _is_retry(node, nodes, path[-1]):
                return False
            cure = next(self._cures(node, fault, tolerated, path), None)
            if cure is None:
                return False
            place = nodes.index(node)
            nodes[place : place + 1] = cure.new
            node.outputs[0].replace_all_uses_with(cure.new[-1].outputs[0])
            discard([node])
        return True

    def _fault(self, node: ir.Node) -> Fault:
        if not is_static_float(source_of(node)):
            return Fault.NONE  # the reshape of indices, which is one operation with its argmax
        # An operation's outputs are those that something reads.
        readers = [] if node.outputs[0].uses() else [ir.node("Identity", node.outputs)]
        operation = operation_of(self._model, None, (node,))
        violations = operation_violations(operation, self._target, self._model.format)
        discard(readers)
        return fault_of(operation, violations, self._target)


def _likeness(node: ir.Node) -> str:
    """The same for two activations that have the same cures, and empty for other layers."""
    if node.op_type not in CURVES or not is_static_float(node.outputs[0]):
        return ""
    attributes = {name: attribute(node, name) for name in node.attributes}
    return f"{node.op_type} {attributes} {node.outputs[0].shape}"


def _is_retry(node: ir.Node, proposal: list[ir.Node], rewrite: Rewrite) -> bool:
    """Whether it is the same layer again, whose other sizes are for the rewrite to propose."""
    is_link = node.op_type in _CHAINED and node is not proposal[-1]
    return node.op_type in rewrite.operators and (len(proposal) == 1 or is_link)


def _can_be_spelled(node: ir.Node) -> bool:
    variables = variable_inputs(node)
    values = [*variables, *(() if node.op_type == "ArgMax" else node.outputs)]
    if node.domain or len(node.outputs) > 1 or not all(map(is_static_float, values)):
        return False
    if not variables or any(0 in shape_of(value) for value in values):
        return False
    return kind_of(node) is not None or node.op_type in _KINDLESS


def discard(nodes: Iterable[ir.Node]) -> None:
    for node in nodes:
        for index in range(len(node.inputs)):
            node.replace_input_with(index, None)


def _unplaced(value: ir.Value) -> list[ir.Node]:
    """The nodes that a proposal made, which have no ancestry yet, in an order that can run."""
    found: dict[ir.Node, None] = {}

    def visit(node: ir.Node | None) -> None:
        if node and node.graph is None and not node.metadata_props and node not in found:
            for source in variable_inputs(node):
                visit(source.producer())
            found[node] = None

    visit(value.producer())
    return list(found)


def _covered(last: ir.Node, new: list[ir.Node]) -> list[ir.Node]:
    """The nodes whose work the new ones do."""
    read = {value for node in new for value in variable_inputs(node)}
    found: dict[ir.Node, None] = {}

    def visit(node: ir.Node) -> None:
        for value in variable_inputs(node):
            if value not in read and (before := value.producer()) and before not in found:
                visit(before)
        found[node] = None

    if new:
        visit(last)
    return list(found)
