"""Rows of boxes, the blocks between articulation points, and runs of equal blocks."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from engine.analysis.diagram import Outline

_LONGEST_PERIOD = 16  # blocks in what repeats
_SMALLEST_UNIT = 3  # boxes in what repeats


class Block(NamedTuple):
    """Rows that end in a box through which all data flows, or at the end of the graph."""

    entry: int | None  # the last box of the block before
    boxes: tuple[int, ...]  # row by row
    links: tuple[tuple[int, int], ...]  # arrows, between places in `members`

    @property
    def members(self) -> tuple[int, ...]:
        return self.boxes if self.entry is None else (self.entry, *self.boxes)


class Repeat(NamedTuple):
    """Blocks in a row that differ only in their names and shapes."""

    boxes: tuple[int, ...]  # row by row, so the last is the way out
    times: int


def rows_of(outline: Outline) -> list[int]:
    """Each box lies below all that it reads, and an input just above its first reader."""
    rows = [0] * len(outline.boxes)
    for arrow in sorted(outline.arrows, key=lambda arrow: arrow.end):
        if arrow.start >= arrow.end:
            raise ValueError("an outline lists each box after those that it reads")
        rows[arrow.end] = max(rows[arrow.end], rows[arrow.start] + 1)
    first_read: dict[int, int] = {}
    for arrow in outline.arrows:
        if rows[arrow.start] == 0:
            row = rows[arrow.end]
            first_read[arrow.start] = min(row, first_read.get(arrow.start, row))
    for box, row in first_read.items():
        rows[box] = row - 1
    return rows


def blocks_of(outline: Outline, rows: Sequence[int]) -> list[Block]:
    count = max(rows, default=-1) + 1
    in_row: list[list[int]] = [[] for _ in range(count)]
    for box, row in enumerate(rows):
        in_row[row].append(box)
    change, reads = [0] * count, defaultdict(list)
    for arrow in outline.arrows:
        change[rows[arrow.start] + 1] += 1
        change[rows[arrow.end]] -= 1
        reads[arrow.end].append(arrow.start)
    passing = list(accumulate(change))
    cuts = [row for row in range(count - 1) if len(in_row[row]) == 1 and not passing[row]]
    blocks = []
    for above, last in pairwise([-1, *cuts, count - 1] if count else []):
        boxes = tuple(box for row in in_row[above + 1 : last + 1] for box in row)
        block = Block(in_row[above][0] if above >= 0 else None, boxes, ())
        places = {box: place for place, box in enumerate(block.members)}
        links = tuple((places[start], places[box]) for box in boxes for start in reads[box])
        blocks.append(block._replace(links=links))
    return blocks


def repeats_of(outline: Outline, blocks: Sequence[Block]) -> list[Repeat]:
    inner = blocks[1:-1]  # the others hold the network's ends
    numbers: dict[Hashable, int] = {}
    word = []
    for block in inner:
        kinds = tuple((outline.boxes[box].kind, outline.boxes[box].detail) for box in block.boxes)
        word.append(numbers.setdefault((kinds, block.links), len(numbers)))
    repeats, start = [], 0
    while start < len(word):
        runs = (
            (period * times, times)
            for period in range(1, _LONGEST_PERIOD + 1)
            if word[start + period : start + period + 1] == [word[start]]
            and sum(len(block.boxes) for block in inner[start : start + period]) >= _SMALLEST_UNIT
            and (times := _times(word, start, period)) > 1
        )
        length, times = next(runs, (1, 1))
        if times > 1:
            # A lone layer between branching blocks is the activation of the one before it.
            sizes = [len(block.boxes) for block in inner[start : start + length]]
            if sizes[0] == 1 < max(sizes) and word[start + length :][:1] == [word[start]]:
                start += 1
            boxes = tuple(box for block in inner[start : start + length] for box in block.boxes)
            repeats.append(Repeat(boxes, times))
        start += length
    return repeats


def _times(word: list[int], start: int, period: int) -> int:
    unit, end = word[start : start + period], start + period
    while word[end : end + period] == unit:
        end += period
    return (end - start) // period
