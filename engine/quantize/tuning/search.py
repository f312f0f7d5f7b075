"""Trying the steps one after another, and keeping each only if held-out samples gain."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from engine.events import announce, log, quietly
from engine.net.network import Network
from engine.net.tuning import Trial
from engine.quantize.bias import MeanCorrection
from engine.quantize.drafting import Draft
from engine.quantize.histogram import Histogram
from engine.quantize.lowering import Refiner, lower_network
from engine.quantize.ranges import RangeSearch, choose_spans
from engine.quantize.tuning.constant_channels import (
    Constants,
    constant_channels,
    with_constants_folded,
)
from engine.quantize.tuning.equalization import equalizing_gains
from engine.quantize.tuning.evidence import Evidence
from engine.quantize.tuning.fitting import Fitter
from engine.quantize.tuning.gains import Gains, with_gains
from engine.quantize.tuning.importance import channels_of

_LOWER_CLIPPING_COSTS = (0.1, 0.01)
_WORTH_REFITTING_DB = 25  # above this, answers hardly change, and another fit only takes time


@dataclass(frozen=True)
class Steps:
    """The steps that are taken, with what they found."""

    histograms: Mapping[str, Histogram]
    ranges: RangeSearch
    constants: Mapping[str, Constants] = field(default_factory=dict)
    gains: Gains = field(default_factory=dict)
    corrects_bias: bool = False
    fits_weights: bool = False

    def conditioned(self, draft: Draft) -> Draft:
        return draft.with_plan(
            with_gains(with_constants_folded(draft.plan, self.constants), self.gains)
        )


class Attempt(NamedTuple):
    steps: Steps
    network: Network
    sqnr_db: float


def build(draft: Draft, steps: Steps, evidence: Evidence) -> Network:
    _, plan, arithmetic, demands = steps.conditioned(draft)
    demands.spans = choose_spans(plan, steps.histograms, arithmetic, demands, steps.ranges)
    refiner = MeanCorrection(steps.histograms) if steps.corrects_bias else Refiner()
    if steps.fits_weights:
        refiner = Fitter(plan, evidence, refiner)
    return lower_network(plan, arithmetic, demands, refiner)


def attempt(draft: Draft, steps: Steps, evidence: Evidence) -> Attempt:
    with quietly():
        network = build(draft, steps, evidence)
    return Attempt(steps, network, evidence.judge.sqnr(network, evidence.held))


class Search:
    def __init__(self, draft: Draft, evidence: Evidence) -> None:
        self._draft, self._evidence = draft, evidence
        plain = Steps(evidence.histograms, RangeSearch(evidence.held_histograms))
        self.best = attempt(draft, plain, evidence)
        self.trials: list[Trial] = []

    def correct_bias(self) -> None:
        self._try("bias correction", replace(self.best.steps, corrects_bias=True))

    def add_headroom(self) -> None:
        # It guards against rare samples, which the held ones may not include.
        self._try("headroom", self._ranged(adds_headroom=True), tolerance_db=0.3)

    def remove_constant_channels(self) -> None:
        steps = self.best.steps
        measured = {
            name: histogram.channels.joined(held)
            for name, histogram in steps.histograms.items()
            if histogram.channels and (held := steps.ranges.held[name].channels)
        }
        if constants := constant_channels(self._draft.demands, measured):
            gains = {name: (~found.removed).astype(np.float32) for name, found in constants.items()}
            self._try(
                "constant channels removed", replace(self._gained(gains), constants=constants)
            )

    def equalize(self) -> None:
        steps = self.best.steps
        draft = steps.conditioned(self._draft)
        if found := equalizing_gains(
            draft.demands, channels_of(steps.histograms), draft.arithmetic
        ):
            gains = {
                **steps.gains,
                **{n: g * steps.gains.get(n, np.float32(1)) for n, g in found.items()},
            }
            # Every channel then comes near the clip, which the held samples may not show.
            self._try("equalization", self._gained(gains), tolerance_db=-0.5)

    def pick_calibrators(self) -> None:
        self._try("a calibrator for each tensor", self._ranged(picks_calibrators=True))

    def fit_weights(self) -> None:
        self._try("error-aware rounding", replace(self.best.steps, fits_weights=True))

    def tighten_ranges(self) -> None:
        """Where tails are long, what the outputs need may be finer steps, and not the peaks."""
        for cost in _LOWER_CLIPPING_COSTS:
            if self.best.sqnr_db > _WORTH_REFITTING_DB:
                return
            if not self._try("tighter ranges", self._ranged(clipping_cost=cost), tolerance_db=-0.3):
                return

    def _ranged(self, **changes: Any) -> Steps:
        return replace(self.best.steps, ranges=replace(self.best.steps.ranges, **changes))

    def _gained(self, gains: Gains) -> Steps:
        fitted, held = self._evidence.with_gains(gains)
        return replace(self._ranged(held=held), gains=gains, histograms=fitted)

    def _try(self, name: str, steps: Steps, tolerance_db: float = 0) -> bool:
        announce(f"Trying {name}")
        tried, before = attempt(self._draft, steps, self._evidence), self.best.sqnr_db
        kept = tried.sqnr_db > before - tolerance_db
        self.trials.append(Trial(name, before, tried.sqnr_db, kept))
        verdict = "kept" if kept else "left out"
        log.info(
            "Tried %s: from %.1f to %.1f dB, so it is %s", name, before, tried.sqnr_db, verdict
        )
        if kept:
            self.best = tried
        return kept
