"""An address for every block: in the shared memory where it fits, else in the arena."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from engine.compiler.storage import Block
from engine.net.hardware import Hardware
from engine.net.program import Memory
from engine.net.tiles import round_up

_ATTEMPTS = 40
_GOOD_ENOUGH = 1.005  # times the peak of live bytes, which no placement can beat
_WORD = 8  # every element type divides it


class Addresses(NamedTuple):
    of: dict[Block, tuple[Memory, int]]
    arena_bytes: int


def allocate(blocks: Sequence[Block], hardware: Hardware) -> Addresses:
    unit = round_up(_WORD, hardware.alignment)
    # A short life saves as much traffic as a long one, and stands less in the way.
    candidates = sorted(
        (
            block
            for block in blocks
            if not block.host_visible and block.size <= hardware.shared_bytes
        ),
        key=lambda block: (block.last - block.first > 1, -block.size),
    )
    shared = _place(candidates, unit, hardware.shared_bytes)
    arena = _smallest_arena([block for block in blocks if block not in shared], unit)
    addresses: dict[Block, tuple[Memory, int]] = {b: ("shared", at) for b, at in shared.items()}
    addresses |= {block: ("arena", at) for block, at in arena.items()}
    return Addresses(addresses, _height(arena))


def live_bytes(blocks: Sequence[Block]) -> list[int]:
    """At each step."""
    changes = [0] * (max((block.last for block in blocks), default=0) + 2)
    for block in blocks:
        changes[block.first] += block.size
        changes[block.last + 1] -= block.size
    return list(accumulate(changes))


def _height(offsets: dict[Block, int]) -> int:
    return max((offset + block.size for block, offset in offsets.items()), default=0)


def _smallest_arena(blocks: list[Block], unit: int) -> dict[Block, int]:
    live = live_bytes(blocks)
    attempts = islice(_placements(blocks, live, unit), _ATTEMPTS)
    best = next(attempts)
    while _height(best) > max(live) * _GOOD_ENOUGH and (other := next(attempts, None)):
        best = min(best, other, key=_height)
    return best


def _placements(blocks: list[Block], live: list[int], unit: int) -> Iterator[dict[Block, int]]:
    """Three good orders of placing, then again and again with the blocks that stuck out earlier."""
    pressure = {block: max(live[block.first : block.last + 1]) for block in blocks}
    yield _place(sorted(blocks, key=lambda b: (-pressure[b], -b.size)), unit)
    yield _place(sorted(blocks, key=lambda b: (-pressure[b], b.first - b.last)), unit)
    rank = {block: float(block.size) for block in blocks}
    dice, bound = random.Random(0), max(live)
    while True:
        offsets = _place(sorted(blocks, key=lambda b: -rank[b]), unit)
        yield offsets
        for block, offset in offsets.items():
            if offset + block.size > bound:
                rank[block] *= dice.uniform(1.2, 3)


def _place(blocks: Iterable[Block], unit: int, limit: float = float("inf")) -> dict[Block, int]:
    """Each block in turn at the lowest address that is free all its life. Some may not fit."""
    taken: dict[int, list[tuple[int, int]]] = defaultdict(list)
    offsets = {}
    for block in blocks:
        life = range(block.first, block.last + 1)
        offset = 0
        for start, end in sorted({span for step in life for span in taken[step]}):
            if offset + block.size <= start:
                break
            offset = max(offset, round_up(end, unit))
        if offset + block.size <= limit:
            offsets[block] = offset
            for step in life:
                taken[step].append((offset, offset + block.size))
    return offsets
