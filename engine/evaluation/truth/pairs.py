"""Which pictures are compared, and whether they show one person."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from engine.evaluation.truth.names import SampleFinder, folder_of, table_rows, whole_number
from engine.events import log
from engine.paths import encoding_hint
from engine.vision import Item

MOST_PAIRS = 100_000  # of each kind, where they are made from folders
_SAME = {"1": True, "true": True, "0": False, "-1": False, "false": False}


class Pairs(NamedTuple):
    first: np.ndarray  # places of samples
    second: np.ndarray
    same: np.ndarray
    people: np.ndarray  # a number for each sample, which those of one person share


def pairs_of(items: Sequence[Item], count: int, path: Path | None) -> Pairs | None:
    """Among the first `count` samples. None if they have no pairs of one kind."""
    names = [folder_of(item) if item.label is None else str(item.label) for item in items[:count]]
    if path is not None and len(set(names)) == 1:  # one folder says nothing of who is who
        names = [None] * count
    keys = [f"/{place}" if name is None else name for place, name in enumerate(names)]
    people = np.unique(keys, return_inverse=True)[1]
    rows = _by_person(people) if path is None else _read(path, items)
    rows = rows[rows[:, :2].max(axis=1, initial=0) < count]
    same = rows[:, 2].astype(bool)
    if same.any() and not same.all():
        return Pairs(rows[:, 0], rows[:, 1], same, people)
    if path is not None:
        raise InputError("verification needs pairs of one person, and pairs of two", path)
    return None


def _by_person(people: np.ndarray) -> np.ndarray:
    """Every pair, or a seeded draw where there are too many."""
    order, sizes = np.argsort(people, kind="stable"), np.bincount(people)
    places, ends = np.arange(len(people)), np.cumsum(sizes)[people[order]]
    rows = []
    # In this order, a sample's later partners of either kind lie in one run.
    for same, start, stop in ((1, places + 1, ends), (0, ends, len(people))):
        totals = np.cumsum(stop - start)
        chosen = np.arange(min(totals[-1], MOST_PAIRS))
        if totals[-1] > MOST_PAIRS:
            log.info("Of %d pairs, %d are drawn at random", totals[-1], MOST_PAIRS)
            chosen = np.sort(np.random.default_rng(0).choice(totals[-1], MOST_PAIRS, replace=False))
        first = np.searchsorted(totals, chosen, side="right")
        second = (chosen - totals[first]) + np.broadcast_to(stop, len(people))[first]
        rows.append(np.column_stack([order[first], order[second], np.full(len(first), same)]))
    return np.concatenate(rows)


def _read(path: Path, items: Sequence[Item]) -> np.ndarray:
    finder, people = SampleFinder(items), set(map(folder_of, items))
    rows: list[tuple[int, int, bool]] = []
    for line, cells in table_rows(path):
        pair = _pair(cells)
        if pair is None and not rows and _is_heading(cells, finder, people, path):
            continue
        if pair is None:
            raise InputError(
                "each line is PICTURE PICTURE 1 or 0, or in LFW's form NAME N N or NAME N NAME N",
                path,
                line,
            )
        *names, same = pair
        places = [finder.find(str(name), path, line) for name in names]
        if not all(places):
            name = str(names[places.index([])])
            raise InputError(f"{name} is not a test sample{encoding_hint(name)}", path, line)
        rows.append((places[0][0], places[1][0], bool(same)))
    return np.array(rows, np.int64).reshape(-1, 3)


def _is_heading(
    cells: list[str], finder: SampleFinder, people: set[str | None], path: Path
) -> bool:
    """Or LFW's counts. A line that names a sample or a person is meant as a pair."""
    words = (cell for cell in cells if whole_number(cell) is None)
    return not any(word in people or finder.find(word, path) for word in words)


def _pair(cells: list[str]) -> tuple[str, str, bool] | None:
    def lfw(name: str, number: int) -> str:
        return f"{name}/{name}_{number:04}"

    match [cell if (number := whole_number(cell)) is None else number for cell in cells]:
        case [str(name), int(first), int(second)]:
            return lfw(name, first), lfw(name, second), True
        case [str(name), int(first), str(other), int(second)]:
            return lfw(name, first), lfw(other, second), False
        case [str(one), str(two), verdict] if str(verdict).lower() in _SAME:
            return one, two, _SAME[str(verdict).lower()]
    return None
