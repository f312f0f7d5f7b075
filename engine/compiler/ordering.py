"""The order in which layers run, chosen for a low peak of live tensors."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.compiler.layout import stored
from engine.net.hardware import Hardware
from engine.net.layers import LAYOUT, AnyLayer, Tensor
from engine.net.network import CpuSegment, Network


class Run(NamedTuple):
    """A layer on the NPU."""

    number: int
    layer: AnyLayer


class OnHost(NamedTuple):
    """A conversion layer, or a CPU segment by its first layer."""

    number: int


class Crossing(NamedTuple):
    number: int
    tensor: Tensor
    inward: bool


Step = Run | OnHost | Crossing


def order_steps(network: Network, hardware: Hardware) -> list[Step]:
    """In each NPU segment the host sends first and receives last, as a driver's one call does."""
    wanted = set(network.outputs)
    wanted.update(t for s in network.segments if isinstance(s, CpuSegment) for t in s.inputs)
    on_host, on_npu = set(network.inputs), set[Tensor]()
    later_reads = Counter(tensor for layer in network.layers() for tensor in layer.inputs)
    steps: list[Step] = []
    first = 0
    for segment in network.segments:
        if isinstance(segment, CpuSegment):
            steps.append(OnHost(first))
            on_host.update(segment.outputs)
        else:
            runs = [Run(first + place, layer) for place, layer in enumerate(segment.layers)]
            entries = _entries(runs, on_host)
            exits = _exits(runs, entries, later_reads)
            host_layers = {r.number for r in entries + exits}
            inner = [r for r in runs if r.number not in host_layers]
            steps += [OnHost(r.number) for r in entries]
            on_host.update(r.layer.output for r in entries)
            steps += _sends(entries, inner, on_host, on_npu)
            later_reads.subtract(tensor for r in inner for tensor in r.layer.inputs)
            steps += _best_order(inner, hardware, later_reads, wanted)
            on_npu.update(r.layer.output for r in inner)
            leaving = {r.layer.output: r.number for r in inner if r.layer.output in wanted}
            leaving |= {t: r.number for r in exits if (t := r.layer.inputs[0]) in on_npu}
            steps += [Crossing(i, t, False) for t, i in leaving.items() if t not in on_host]
            steps += [OnHost(r.number) for r in exits]
            on_host.update(leaving, (r.layer.output for r in exits))
        first += len(segment.layers)
    return steps


def _entries(runs: list[Run], on_host: set[Tensor]) -> list[Run]:
    """The conversions that the host does before it sends."""
    entries, made = [], set[Tensor]()
    for run in runs:
        source = run.layer.inputs[0]
        if run.layer.kind in ("quantize", LAYOUT) and (source in on_host or source in made):
            entries.append(run)
            made.add(run.layer.output)
    return entries


def _exits(runs: list[Run], entries: list[Run], reads: Counter[Tensor]) -> list[Run]:
    """Those that it does after it receives."""
    decoded = {run.layer.inputs[0] for run in runs if run.layer.kind == "dequantize"}
    done = {run.number for run in entries}

    def is_last_layout(run: Run) -> bool:
        result = run.layer.output
        return run.layer.kind == LAYOUT and result in decoded and reads[result] == 1

    ending = (run for run in runs if run.layer.kind == "dequantize" or is_last_layout(run))
    return [run for run in ending if run.number not in done]


def _sends(
    entries: list[Run], inner: list[Run], on_host: set[Tensor], on_npu: set[Tensor]
) -> Iterator[Crossing]:
    makers = {run.layer.output: run.number for run in entries}
    for run in inner:
        for tensor in run.layer.inputs:
            if tensor in on_host and tensor not in on_npu:
                on_npu.add(tensor)
                yield Crossing(makers.get(tensor, run.number), tensor, True)


def _best_order(
    runs: list[Run], hardware: Hardware, later_reads: Counter[Tensor], wanted: set[Tensor]
) -> list[Run]:
    tensors = {t for run in runs for t in (*run.layer.inputs, run.layer.output)}
    sizes = {tensor: stored(tensor, hardware)[1] for tensor in tensors}
    kept = {tensor for tensor in tensors if later_reads[tensor] > 0 or tensor in wanted}
    candidates = (runs, _depth_first(runs), _least_growth(runs, sizes, kept))
    return min(candidates, key=lambda order: _peak(order, sizes, kept))


def _peak(order: Sequence[Run], sizes: dict[Tensor, int], kept: set[Tensor]) -> int:
    reads = Counter(tensor for run in order for tensor in set(run.layer.inputs))
    live = peak = sum(sizes[tensor] for tensor in set(reads) - {r.layer.output for r in order})
    for run in order:
        live += sizes[run.layer.output]
        peak = max(peak, live)
        reads.subtract(set(run.layer.inputs))
        live -= sum(sizes[t] for t in set(run.layer.inputs) if not reads[t] and t not in kept)
    return peak


def _depth_first(runs: list[Run]) -> list[Run]:
    """Finish one branch before starting the next, the longest first."""
    makers = {run.layer.output: run for run in runs}
    depths: dict[int, int] = {}
    for run in runs:
        before = [depths[makers[t].number] for t in run.layer.inputs if t in makers]
        depths[run.number] = 1 + max(before, default=0)
    read = {tensor for run in runs for tensor in run.layer.inputs}
    stack = [(run, False) for run in reversed(runs) if run.layer.output not in read]
    order, seen = [], set[int]()
    while stack:
        run, expanded = stack.pop()
        if expanded:
            order.append(run)
        elif run.number not in seen:
            seen.add(run.number)
            needs = (makers[tensor] for tensor in run.layer.inputs if tensor in makers)
            stack.append((run, True))
            stack += [(r, False) for r in sorted(needs, key=lambda r: depths[r.number])]
    return order


def _least_growth(runs: list[Run], sizes: dict[Tensor, int], kept: set[Tensor]) -> list[Run]:
    """Of the layers that can run, always take the one that adds least to what is live."""
    made = {run.layer.output for run in runs}
    readers: dict[Tensor, dict[int, Run]] = defaultdict(dict)
    for run in runs:
        for tensor in run.layer.inputs:
            readers[tensor][run.number] = run
    waiting = {run.number: len(set(run.layer.inputs) & made) for run in runs}
    by_index = {run.number: run for run in runs}
    ready: list[tuple[int, int]] = []

    def offer(run: Run) -> None:
        if waiting.get(run.number) == 0:
            spent = (t for t in set(run.layer.inputs) if len(readers[t]) == 1 and t not in kept)
            growth = sizes[run.layer.output] - sum(sizes[tensor] for tensor in spent)
            heapq.heappush(ready, (growth, run.number))

    for run in runs:
        offer(run)
    order = []
    while ready:
        run = by_index[heapq.heappop(ready)[1]]
        if waiting.pop(run.number, None) is None:
            continue  # it was offered again when it got cheaper
        order.append(run)
        for tensor in set(run.layer.inputs):
            del readers[tensor][run.number]
            if len(readers[tensor]) == 1:
                offer(*readers[tensor].values())
        for reader in readers[run.layer.output].values():
            waiting[reader.number] -= 1
            offer(reader)
    return order
