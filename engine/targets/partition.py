"""Sharing the operations between the NPU and the CPU, with few crossings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial

import networkx as nx

from engine.graph.model import Model
from engine.net.layers import LAYOUT
from engine.targets.operations import Operation, operations_of
from engine.targets.rules import Violation, operation_violations
from engine.targets.schema import Target

WORTH_A_CROSSING = {
    *("convolution", "depthwise", "deconvolution", "dense", "matmul"),
    *("lstm", "gru", "rnn", "roi_pool", "psroi_pool"),
}
_LIGHT_WORK = "it is light work among CPU layers, and is not worth a crossing"


@dataclass(frozen=True)
class Part:
    """Operations that run one after another on one side."""

    on_npu: bool
    operations: tuple[Operation, ...]


@dataclass(frozen=True)
class Partition:
    parts: tuple[Part, ...]
    reasons: Mapping[Operation, str]  # why each CPU operation is there
    violations: Mapping[Operation, list[Violation]]  # of every operation

    @property
    def operations(self) -> list[Operation]:
        return [operation for part in self.parts for operation in part.operations]


def partition(
    model: Model, target: Target, on_cpu: Collection[str] = (), too_large: Mapping[str, str] = {}
) -> Partition:
    """`on_cpu` names the source layers that the user keeps off the NPU, and `too_large` the
    operations that the compiler cannot tile, each with the reason."""
    broken = partial(operation_violations, target=target, format=model.format)
    operations = operations_of(
        model, "curve" in target.layers, lambda op: not _refusal(op, broken(op), target)
    )
    violations = {op: broken(op) for op in operations}
    reasons = {op: reason for op in operations if (reason := _refusal(op, violations[op], target))}
    reasons |= {op: "it is set to run there" for op in operations if set(op.sources) & set(on_cpu)}
    reasons |= {op: too_large[op.name] for op in operations if op.name in too_large}
    reasons |= _stranded(data_flow(operations), reasons, target)
    return Partition(arrange(operations, reasons), reasons, violations)


def arrange(operations: list[Operation], on_cpu: Collection[Operation]) -> tuple[Part, ...]:
    """The fewest parts in which operations, given in an order that can run, keep their sides."""
    flow = data_flow(operations)
    return min((_parts(operations, flow, on_cpu, first) for first in (True, False)), key=len)


def lack_of(operation: Operation, target: Target) -> str | None:
    """Why the target has nothing like this operation, whatever its sizes."""
    if operation.obstacle or operation.kind in (*target.layers, LAYOUT) or operation.is_range:
        return operation.obstacle
    if operation.kind in target.host_layers:
        return f"{target.name} leaves {operation.kind} to its host"
    through = f" with the {target.toolchain} toolchain" if len(target.toolchains) > 1 else ""
    return f"{target.name} has no {operation.kind} layer{through}"


def _refusal(operation: Operation, violations: list[Violation], target: Target) -> str | None:
    broken = "; ".join(violation.message for violation in violations if violation.moves_to_cpu)
    return lack_of(operation, target) or broken or None


def data_flow(operations: list[Operation]) -> nx.DiGraph:
    writers = {value: operation for operation in operations for value in operation.outputs}
    flow: nx.DiGraph = nx.DiGraph()
    flow.add_nodes_from(operations)
    flow.add_edges_from((writers[v], op) for op in operations for v in op.inputs if v in writers)
    return flow


def _stranded(
    flow: nx.DiGraph, on_cpu: Collection[Operation], target: Target
) -> dict[Operation, str]:
    """Islands of light work beside CPU layers, which would cost two crossings and some accuracy."""
    reasons: dict[Operation, str] = {}
    for island in nx.weakly_connected_components(flow.subgraph(set(flow) - set(on_cpu))):
        kinds = [op.kind for op in island if not op.is_range and op.kind not in ("reshape", LAYOUT)]
        fed_by_cpu = any(before in on_cpu for op in island for before in flow.predecessors(op))
        is_idle = all(op.kind == LAYOUT for op in island)
        if (fed_by_cpu or is_idle) and WORTH_A_CROSSING.isdisjoint(kinds):
            reasons |= dict.fromkeys(island, _LIGHT_WORK)
        elif target.shortest_run > max(len(kinds), 1) and "dense" not in kinds:
            reason = f"the toolchain offloads no run of fewer than {target.shortest_run} layers"
            reasons |= dict.fromkeys(island, reason)
    return {op: reasons[op] for op in flow if op in reasons}


def _parts(
    operations: list[Operation], flow: nx.DiGraph, on_cpu: Collection[Operation], npu_first: bool
) -> tuple[Part, ...]:
    """The sides take turns, and each operation runs in the first turn that has its inputs."""
    turns: dict[Operation, int] = {}
    for operation in operations:
        turn = max((turns[before] for before in flow.predecessors(operation)), default=0)
        npu_turn = (turn % 2 == 0) == npu_first
        turns[operation] = turn + (npu_turn == (operation in on_cpu))
    members: dict[int, list[Operation]] = {}
    for operation, turn in turns.items():
        members.setdefault(turn, []).append(operation)
    return tuple(Part(ops[0] not in on_cpu, tuple(ops)) for _, ops in sorted(members.items()))
