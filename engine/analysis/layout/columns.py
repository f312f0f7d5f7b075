"""Where one block's boxes lie from left to right, and the lanes of arrows that skip rows."""

import heapq
from collections import Counter, defaultdict
from functools import cache
from statistics import fmean
from typing import NamedTuple

BOX_GAP, LANE_GAP = 28, 14
MOST_FOR_GRAPHVIZ = 1500  # boxes and rows of lanes; its time grows with their square or worse
_POINTS_PER_INCH = 72


class Pattern(NamedTuple):
    """All that decides a block's layout, so equal blocks are laid out once."""

    rows: tuple[int, ...]  # of each box, from 0 and rising
    widths: tuple[float, ...]
    links: tuple[tuple[int, int], ...]


class Columns(NamedTuple):
    """The arrows from one box share a lane, and each leaves it just above its reader."""

    boxes: list[float]
    lanes: dict[int, list[tuple[int, float]]]  # by box: each row in which its lane takes a new x


def columns_of(pattern: Pattern) -> Columns:
    rows = pattern.rows
    ends: dict[int, int] = {}  # the last row of each lane
    for start, end in pattern.links:
        if rows[end] > rows[start] + 1:
            ends[start] = max(ends.get(start, 0), rows[end] - 1)
    if not ends and len(set(rows)) == len(rows):
        return Columns([0.0] * len(rows), {})
    size = len(rows) + sum(last - rows[box] for box, last in ends.items())
    use_graphviz = size <= MOST_FOR_GRAPHVIZ and _graphviz_loads()
    found = (_by_graphviz if use_graphviz else _in_one_sweep)(pattern, ends)
    # Blocks meet in boxes that are alone in their rows. Those lie on one axis.
    if rows.count(0) == 1:
        found.boxes[0] = 0.0
    if rows.count(rows[-1]) == 1:
        found.boxes[-1] = 0.0
    return found


@cache
def _graphviz_loads() -> bool:
    """On Linux it links to GLib and X11, which a server may lack."""
    try:
        import pygraphviz  # noqa: F401
    except ImportError:
        return False
    return True


def _by_graphviz(pattern: Pattern, ends: dict[int, int]) -> Columns:
    import pygraphviz

    rows = pattern.rows
    widths = {(box, row): pattern.widths[box] for box, row in enumerate(rows)}
    lanes = [(box, row) for box, last in ends.items() for row in range(rows[box] + 1, last + 1)]
    widths |= dict.fromkeys(lanes, 2.0)
    # Weights say what to keep straight: lanes most, then chains of boxes.
    steps = {((box, row - 1), (box, row)): 1 if row - 1 == rows[box] else 16 for box, row in lanes}
    written, read = (Counter(link[side] for link in pattern.links) for side in (0, 1))
    for start, end in pattern.links:
        is_chain = written[start] == read[end] == 1
        weight = 8 if is_chain else 3 if rows[end] == rows[start] + 1 else 1
        steps[(start, rows[end] - 1), (end, rows[end])] = weight
    # Graphviz sees numbers only, so that no layer's name can be read as its markup.
    number = {slot: place for place, slot in enumerate(widths)}
    lines = [
        f"nodesep={BOX_GAP / _POINTS_PER_INCH:.3f}; splines=none; nslimit=8",
        'node [shape=box, fixedsize=true, label=""]',
        *(f"{number[slot]} [width={w / _POINTS_PER_INCH:.3f}]" for slot, w in widths.items()),
        *(f"{number[a]} -> {number[b]} [weight={weight}]" for (a, b), weight in steps.items()),
    ]
    graph = pygraphviz.AGraph(string="digraph {" + ";".join(lines) + "}")
    graph.layout("dot")
    xs = {slot: float(graph.get_node(n).attr["pos"].split(",")[0]) for slot, n in number.items()}
    graph.close()
    _part(xs, widths)
    axis = xs[len(rows) - 1, rows[-1]] if rows.count(rows[-1]) == 1 else xs[0, 0]
    found = Columns([xs[slot] - axis for slot in enumerate(rows)], {box: [] for box in ends})
    for box, row in lanes:
        lane, x = found.lanes[box], xs[box, row] - axis
        if not lane or abs(lane[-1][1] - x) > 2:
            lane.append((row, x))
    return found


def _part(xs: dict[tuple[int, int], float], widths: dict[tuple[int, int], float]) -> None:
    """Graphviz may rank unconnected pieces in its own way, which would make them overlap here."""
    taken: dict[int, float] = {}
    for slot in sorted(xs, key=xs.__getitem__):
        row, half = slot[1], widths[slot] / 2
        if row in taken:
            xs[slot] = max(xs[slot], taken[row] + LANE_GAP + half)
        taken[row] = xs[slot] + half


def _in_one_sweep(pattern: Pattern, ends: dict[int, int]) -> Columns:
    """Each row is centred, in the order of what it reads. Lanes run at the right of all boxes."""
    rows, widths = pattern.rows, pattern.widths
    in_row, reads = defaultdict(list), defaultdict(list)
    for box, row in enumerate(rows):
        in_row[row].append(box)
    for start, end in pattern.links:
        reads[end].append(start)
    xs, right = [0.0] * len(rows), 0.0
    for boxes in in_row.values():
        boxes.sort(key=lambda box: fmean([xs[start] for start in reads[box]] or [0]))
        edge = -(sum(widths[box] + BOX_GAP for box in boxes) - BOX_GAP) / 2
        right = max(right, -edge)
        for box in boxes:
            xs[box] = edge + widths[box] / 2
            edge += widths[box] + BOX_GAP
    lanes = {}
    free: list[int] = []
    busy: list[tuple[int, int]] = []  # until which row, and the track
    for box in sorted(ends):
        while busy and busy[0][0] < rows[box]:
            heapq.heappush(free, heapq.heappop(busy)[1])
        track = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (ends[box], track))
        lanes[box] = [(rows[box] + 1, right + BOX_GAP + track * LANE_GAP)]
    return Columns(xs, lanes)
