"""What differs between two runs. Field names are the keys of the command line's JSON."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from engine.analysis.report import Error, LayerReport, Report
from engine.history.freshness import files_in_words, same_content
from engine.history.record import RunRecord
from engine.history.settings import SettingChange, changed_settings


class Headline(NamedTuple):
    """A run in a few figures. Each is None where the run did not measure it."""

    sqnr_db: float | None  # of the worst output
    top1: float | None
    agreement: float | None
    latency_ms: float | None


class Figure(Struct, frozen=True):
    before: float | None
    after: float | None

    @property
    def change(self) -> float | None:
        return None if self.before is None or self.after is None else self.after - self.before


class OutputChange(Struct, frozen=True):
    name: str
    before: Error | None
    after: Error | None


class LayerChange(Struct, frozen=True):
    """A side is None if that run has no layer of this name."""

    name: str
    before: LayerReport | None
    after: LayerReport | None

    def sqnr_db(self, alone: bool) -> Figure:
        sides = (self.before, self.after)
        errors = (side and (side.alone if alone else side.accumulated) for side in sides)
        return Figure(*(error.sqnr_db if error else None for error in errors))


class RunDiff(Struct, frozen=True, kw_only=True):
    before: int  # the runs' numbers
    after: int
    settings: tuple[SettingChange, ...]
    files: tuple[str, ...]  # in words: inputs that changed under the same settings
    sqnr_db: Figure
    top1: Figure
    agreement: Figure
    latency_ms: Figure
    outputs: tuple[OutputChange, ...]
    layers: tuple[LayerChange, ...]  # in the second run's order, then those that it lacks

    def most_changed(self) -> list[LayerChange]:
        """Layers whose own SQNR moved visibly, by how much noise they gained or lost.

        Decibels would put a harmless fall from 90 to 60 before one from 30 to 10.
        """
        moves = []
        for layer in self.layers:
            own = layer.sqnr_db(alone=True)
            if own.before is not None and own.after is not None and abs(own.change or 0) >= 0.05:
                moves.append((abs(_noise(own.after) - _noise(own.before)), layer))
        return [layer for _, layer in sorted(moves, key=lambda move: -move[0])]


def _noise(sqnr_db: float) -> float:
    return float(10 ** min(-sqnr_db / 10, sys.float_info.max_10_exp))


def headline(report: Report) -> Headline:
    classes, simulation, profile = report.classification, report.simulation, report.profile
    return Headline(
        min((error.sqnr_db for error in report.outputs.values()), default=None),
        classes.quantized_top1 if classes else simulation.top1 if simulation else None,
        classes.agreement if classes else None,
        profile.latency_ms if profile else None,
    )


def diff_runs(a: RunRecord, b: RunRecord) -> RunDiff:
    """From run `a` to run `b`. Layers are matched by name."""
    settings = changed_settings(a.settings, b.settings, (a.origin, b.origin))
    old, new = a.report, b.report
    shared = _repeated_names(old.layers) | _repeated_names(new.layers)
    old_layers, new_layers = _keyed(old.layers, shared), _keyed(new.layers, shared)
    sqnr_db, top1, agreement, latency_ms = map(Figure, headline(old), headline(new))
    return RunDiff(
        before=a.number,
        after=b.number,
        settings=tuple(settings),
        files=tuple(_changed_files(a, b, {change.key for change in settings})),
        sqnr_db=sqnr_db,
        top1=top1,
        agreement=agreement,
        latency_ms=latency_ms,
        outputs=tuple(
            OutputChange(name, old.outputs.get(name), new.outputs.get(name))
            for name in new.outputs | old.outputs
        ),
        layers=tuple(
            LayerChange(key[0], old_layers.get(key), new_layers.get(key))
            for key in new_layers | old_layers
        ),
    )


def _repeated_names(layers: Iterable[LayerReport]) -> set[str]:
    return {name for name, count in Counter(layer.name for layer in layers).items() if count > 1}


def _keyed(
    layers: Iterable[LayerReport], shared: set[str]
) -> dict[tuple[str, str, int], LayerReport]:
    """One source layer may become several. Those are told apart by kind, and then by order."""
    seen: Counter[tuple[str, str]] = Counter()
    keyed = {}
    for layer in layers:
        key = layer.name, layer.kind if layer.name in shared else ""
        keyed[*key, seen[key]] = layer
        seen[key] += 1
    return keyed


def _changed_files(a: RunRecord, b: RunRecord, replaced: set[str]) -> list[str]:
    earlier = {(file.setting, file.path): file for file in a.files}
    return files_in_words(
        (file, "holds other files" if file.modified_ns is None else "has changed")
        for file in b.files
        if file.setting not in replaced
        and not same_content(earlier.get((file.setting, file.path), file), file)
    )
