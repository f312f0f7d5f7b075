"""Choosing the 16-bit layers, for an accuracy goal or a latency budget."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

from engine.compiler import compile_network
from engine.events import announce, counted, log, quietly
from engine.net import layers
from engine.net.hardware import Hardware
from engine.net.network import Network
from engine.net.tuning import Point
from engine.profile.estimation import estimate
from engine.profile.result import Profile
from engine.quantize.demands import Demands
from engine.quantize.drafting import Draft
from engine.quantize.recipe import Recipe
from engine.quantize.tuning.evidence import Evidence
from engine.quantize.tuning.search import Attempt, attempt, build
from engine.quantize.tuning.sensitivity import sensitivities

DEFAULT_BUDGET = 1.3
_CURVE = (1.1, 1.3, 1.6)  # latency ratios that are shown beside the two ends
_SENSITIVITY_SAMPLES = 3
_NEGLIGIBLE = 1e-5  # noise over signal


class Widths:
    """Layers are widened in the order of noise removed for each cycle added.

    A choice is a number of steps along that order. `by_reader` is for chips on which a layer
    chooses the width that it reads, as NNIE's `_hp` does; on others it chooses what it writes.
    """

    def __init__(
        self,
        redraft: Callable[[Recipe], Draft],
        recipe: Recipe,
        narrow: Attempt,
        evidence: Evidence,
        hardware: Hardware,
        by_reader: bool,
    ) -> None:
        self._redraft, self._recipe, self._evidence = redraft, recipe, evidence
        self._hardware, self._by_reader, self._steps = hardware, by_reader, narrow.steps
        self._demands = self._redraft(recipe).demands
        self._attempts, self._latencies = {0: narrow}, dict[int, float]()
        self._order = self._ordered()

    def choose(self) -> tuple[Network, tuple[Point, ...]]:
        recipe, counts = self._recipe, range(len(self._order) + 1)
        goal, budget = recipe.accuracy_goal, recipe.latency_budget
        chosen = counts[-1] if goal and not budget else self._within(budget or DEFAULT_BUDGET)
        if goal is not None:
            reached = bisect_left(counts, goal, hi=chosen, key=lambda n: self._attempt(n).sqnr_db)
            chosen = min(chosen, reached)
        if self._attempt(chosen).sqnr_db <= self._attempt(0).sqnr_db:
            chosen = 0
        if recipe.draws_curve:
            for count in (*map(self._within, _CURVE), counts[-1]):
                self._attempt(count)
        points = {count: self._point(count, count == chosen) for count in sorted(self._attempts)}
        _report(points[chosen], points[0], goal)
        return self._attempt(chosen).network, tuple(points.values())

    def _within(self, budget: float) -> int:
        counts = range(len(self._order) + 1)
        return bisect_right(counts, budget * self._latency(0), lo=1, key=self._latency) - 1

    def _attempt(self, count: int) -> Attempt:
        if count not in self._attempts:
            announce("Trying 16-bit layers")
            draft = self._redraft(self._widened(count))
            self._attempts[count] = attempt(draft, self._steps, self._evidence)
        return self._attempts[count]

    def _latency(self, count: int) -> float:
        if count not in self._latencies:
            self._latencies[count] = self._profile(self._quick(self._widened(count))).latency_ms
        return self._latencies[count]

    def _quick(self, recipe: Recipe) -> Network:
        steps = replace(self._steps, fits_weights=False)
        with quietly():
            return build(self._redraft(recipe), steps, self._evidence)

    def _profile(self, network: Network) -> Profile:
        return estimate(compile_network(network, self._hardware, 1))

    def _point(self, count: int, chosen: bool) -> Point:
        recipe, latency = self._widened(count), self._latency(count)
        wide = tuple(sorted(recipe.wide_inputs)), tuple(sorted(recipe.wide_outputs))
        return Point(
            *wide, latency, latency / self._latency(0), self._attempt(count).sqnr_db, chosen
        )

    def _widened(self, count: int) -> Recipe:
        demands, tensors = self._demands, set().union(*self._order[:count])
        readers, writers = [demands.writers[t] for t in tensors & demands.writers.keys()], []
        if not self._by_reader:
            # What enters the NPU has no layer to write it.
            entering = tensors - demands.writers.keys()
            readers, writers = [r for name in entering for r in demands.readers[name]], readers
        return replace(
            self._recipe,
            wide_inputs=self._recipe.wide_inputs | {layer.sources[0] for layer in readers},
            wide_outputs=self._recipe.wide_outputs | {layer.sources[-1] for layer in writers},
        )

    def _ordered(self) -> list[set[str]]:
        demands = self._demands
        every = frozenset(name for layer in demands.layers for name in layer.sources)
        whole = replace(self._recipe, wide_inputs=every)
        narrow = self._quick(self._recipe)
        wide = self._quick(whole if self._by_reader else replace(whole, wide_outputs=every))
        rounding = [
            layer.output.name
            for layer in demands.layers
            if isinstance(layer, layers.Concat) or not isinstance(layer, layers.Move)
        ]
        samples = self._evidence.held[:_SENSITIVITY_SAMPLES]
        noise = sensitivities(narrow, wide, rounding, self._evidence.judge, samples)
        cycles = Counter[str]()
        for sign, network in ((-1, narrow), (1, wide)):
            for layer, cost in zip(network.layers(), self._profile(network).layers, strict=True):
                cycles[layer.name] += sign * cost.cycles
        costs = {name: max(cycles[layer.name], 1) for name, layer in demands.writers.items()}
        return _greedy(_needs(demands, self._by_reader), noise, costs, demands, self._by_reader)


def _needs(demands: Demands, by_reader: bool) -> dict[str, set[str]]:
    """For each layer, by its output: the tensors to widen so that nothing of it is 8-bit."""
    if by_reader:
        return {name: {name} for name in demands.writers}
    return {
        name: {name, *(t.name for t in layer.inputs)} for name, layer in demands.writers.items()
    }


def _greedy(
    needs: Mapping[str, set[str]],
    noise: Mapping[str, float],
    costs: Mapping[str, int],
    demands: Demands,
    by_reader: bool,
) -> list[set[str]]:
    """A layer pays its cycles with its first wide tensor, and sheds its noise with each."""
    tied = {name: {name} if by_reader else group for group in demands.groups for name in group}
    users: dict[str, set[str]] = {name: set() for name in tied}
    for layer, tensors in needs.items():
        for name in tensors:
            users[name].add(layer)
    options = [set().union(*(tied[name] for name in needs[layer])) for layer in noise]
    options += [tied[layer] for layer in noise]
    wide: set[str] = set()

    def worth(option: set[str]) -> tuple[float, float]:
        touched = sorted(set().union(*(users[name] for name in option)))
        gain = sum(noise.get(n, 0) * len(needs[n] & option) / len(needs[n]) for n in touched)
        return gain / (1 + sum(costs[n] for n in touched if not needs[n] & wide)), gain

    order, left = [], sum(noise.values())
    while left > _NEGLIGIBLE and (options := [o - wide for o in options if not o <= wide]):
        order.append(max(options, key=worth))
        left -= worth(order[-1])[1]
        wide |= order[-1]
    return order


def _report(chosen: Point, narrow: Point, goal: float | None) -> None:
    names = sorted({*chosen.wide_inputs, *chosen.wide_outputs})
    log.info(
        "Chose 16 bits for %s: from %.1f to %.1f dB, at %.2f times the latency",
        counted(len(names), "layer"),
        narrow.sqnr_db,
        chosen.sqnr_db,
        chosen.latency_ratio,
    )
    if goal is not None and chosen.sqnr_db < goal:
        log.warning("The accuracy goal of %g dB is not reached: %.1f dB", goal, chosen.sqnr_db)
