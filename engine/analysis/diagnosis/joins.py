"""A concat gives its parts one range, so a large part can round a small one away."""

from typing import NamedTuple

import numpy as np

from engine.analysis.diagnosis.case import POOR_DB, Case, others, sources
from engine.analysis.diagnosis.finding import Finding, Fix, Gain
from engine.net import layers
from engine.net.coding import Coding, Real
from engine.net.layers import AnyLayer
from engine.quantize.histogram import Span
from engine.quantize.tuning.judge import decibels

UNLIKE = 8.0  # the ratio of two parts' ranges: the smaller loses three bits


class _Loss(NamedTuple):
    sqnr: float  # of the small part, in the concat's coding
    alone: float  # the same in a range of its own
    zeroed: float  # the share of its values that are not zero in float
    small: str
    large: str
    concat: layers.Concat


def joined_ranges(case: Case) -> Finding | None:
    joins = (each for each in case.witness.layers if isinstance(each, layers.Concat))
    losses = sorted(filter(None, (_worst_loss(case, each) for each in joins)), key=lambda e: e.sqnr)
    if not losses:
        return None
    worst, spans = losses[0], case.witness.spans
    names = tuple(loss.concat.sources[0] for loss in losses)
    small, large = case.name_of(worst.small), case.name_of(worst.large)
    suspect = Finding(
        "joined_ranges",
        names,
        f"'{names[0]}' joins very different ranges, so the values of '{small}' are rounded away.",
        f"'{small}' reaches {spans[worst.small].magnitude:.3g} and '{large}' "
        f"{spans[worst.large].magnitude:.3g}, and they share one scale. {worst.zeroed:.0%} of the "
        f"small values become zero, which the whole tensor's cosine hardly shows.{others(names)}",
        Gain("estimated", f"SQNR of '{small}' within '{names[0]}'", "dB", worst.sqnr, worst.alone),
    )
    return case.confirmed(suspect, [_fix(case, [loss.concat for loss in losses])])


def _worst_loss(case: Case, concat: layers.Concat) -> _Loss | None:
    witness, coding = case.witness, concat.output.coding
    sizes = {
        t.name: witness.spans[t.name].magnitude for t in concat.inputs if t.name in witness.spans
    }
    if isinstance(coding, Real) or not sizes:
        return None
    large, losses = max(sizes, key=lambda name: sizes[name]), []
    for name in (name for name, size in sizes.items() if 0 < size * UNLIKE <= sizes[large]):
        values = np.concatenate(witness.values[name])
        if not (values := values[values != 0]).size:
            continue
        own = case.draft.arithmetic.coding(Span.of(values), 8)
        zeroed = float(np.mean(coding.decode(coding.encode(values)) == 0))
        losses.append(_Loss(_sqnr(values, coding), _sqnr(values, own), zeroed, name, large, concat))
    return min((e for e in losses if e.sqnr < POOR_DB), key=lambda e: e.sqnr, default=None)


def _sqnr(values: np.ndarray, coding: Coding) -> float:
    exact = values.astype(np.float64)
    error = coding.decode(coding.encode(values)) - exact
    return decibels(float((error**2).sum() / (exact**2).sum()))


def _fix(case: Case, joins: list[layers.Concat]) -> Fix:
    """Whatever reads a concat in 8 bits has the same trouble, up to a layer with weights."""
    on_cpu: list[AnyLayer] = []
    wide: list[AnyLayer] = []
    for concat in joins:
        reached = _reached(case, concat)
        is_final = not any(isinstance(layer, layers.Weighted) for layer in reached)
        if is_final or not case.has_16_bits:
            on_cpu += reached
        else:
            wide += [layer for layer in reached if not isinstance(layer, layers.Weighted)]
    ways = {"cpu_layers": (on_cpu, "on the CPU, in float"), "wide_outputs": (wide, "in 16 bits")}
    chosen = {key: way for key, way in ways.items() if way[0]}
    return Fix(
        f"Join them {' or '.join(words for _, words in chosen.values())}.",
        {key: sources(found) for key, (found, _) in chosen.items()},
    )


def _reached(case: Case, start: AnyLayer) -> list[AnyLayer]:
    found, waiting = {start.output.name: start}, [start]
    while waiting:
        for reader in case.readers(waiting.pop().output.name):
            if reader.output.name not in found:
                found[reader.output.name] = reader
                waiting += [] if isinstance(reader, layers.Weighted) else [reader]
    return list(found.values())
