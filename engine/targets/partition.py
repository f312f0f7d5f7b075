"""Sharing the operations between the NPU and the CPU, with few crossings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import networkx as nx

from engine.graph.model import Model
from engine.targets.operations import Operation, operations_of
from engine.targets.target import Target

_WORTH_A_CROSSING = {"convolution", "depthwise", "deconvolution", "dense", "matmul"}


@dataclass(frozen=True)
class Part:
    """Operations that run one after another on one side."""

    on_npu: bool
    operations: tuple[Operation, ...]


@dataclass(frozen=True)
class Partition:
    parts: tuple[Part, ...]
    reasons: Mapping[Operation, str]  # why each CPU operation is there


def partition(model: Model, target: Target, on_cpu: Collection[str] = ()) -> Partition:
    """`on_cpu` names the source layers that the user keeps off the NPU."""
    operations = operations_of(model, merge_curves="curve" in target.layers)
    flow = _data_flow(operations)
    reasons = {op: reason for op in operations if (reason := _refusal(op, target))}
    reasons |= {op: "it is set to run there" for op in operations if set(op.sources) & set(on_cpu)}
    reasons |= _stranded(flow, reasons)
    attempts = [_parts(operations, flow, reasons, npu_first) for npu_first in (True, False)]
    return Partition(min(attempts, key=len), reasons)


def _refusal(operation: Operation, target: Target) -> str | None:
    if operation.obstacle:
        return operation.obstacle
    if operation.kind not in target.layers:
        return f"{target.name} has no {operation.kind} layer"
    return None


def _data_flow(operations: list[Operation]) -> nx.DiGraph:
    writers = {value: operation for operation in operations for value in operation.outputs}
    flow: nx.DiGraph = nx.DiGraph()
    flow.add_nodes_from(operations)
    flow.add_edges_from((writers[v], op) for op in operations for v in op.inputs if v in writers)
    return flow


def _stranded(flow: nx.DiGraph, on_cpu: Mapping[Operation, str]) -> dict[Operation, str]:
    """Islands of light work beside CPU layers, which would cost two crossings and some accuracy."""
    reasons: dict[Operation, str] = {}
    for island in nx.weakly_connected_components(flow.subgraph(set(flow) - set(on_cpu))):
        fed_by_cpu = any(before in on_cpu for op in island for before in flow.predecessors(op))
        if fed_by_cpu and not any(op.kind in _WORTH_A_CROSSING for op in island):
            reasons |= dict.fromkeys(island, "it follows CPU layers, and is not worth a crossing")
    return reasons


def _parts(
    operations: list[Operation], flow: nx.DiGraph, on_cpu: Mapping[Operation, str], npu_first: bool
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
