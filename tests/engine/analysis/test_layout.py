import random
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

from engine.analysis.diagram import Arrow, Box, Outline
from engine.analysis.layout import columns, routing
from engine.analysis.layout.blocks import blocks_of, rows_of
from engine.analysis.layout.routing import arrange


def outline_of(links, kinds=None):
    count = len(kinds) if kinds else max(end for _, end in links) + 1
    boxes = tuple(Box(f"n{i}", kinds[i] if kinds else "Add", "source") for i in range(count))
    return Outline(boxes, tuple(Arrow(start, end, None) for start, end in links))


def tangle(seed, count=40):
    """With several inputs, dead ends and, at times, pieces that are not connected."""
    draw = random.Random(seed)
    links = [
        (max(0, end - draw.choice((1, 1, 1, 2, 3, 9))), end)
        for end in range(1, count)
        for _ in range(draw.choice((0, 1, 1, 1, 1, 1, 2, 2, 3)))
    ]
    sizes = [(draw.choice((150, 232)), draw.choice((28, 44, 95))) for _ in range(count)]
    return outline_of(links, ["Add"] * count), sizes


def residual(times):
    links = [(0, 1)]
    for top in range(1, 3 * times, 3):
        links += [(top, top + 1), (top + 1, top + 2), (top + 2, top + 3), (top, top + 3)]
    kinds = ["input", "Pool", *["Conv", "Relu", "Add"] * times, "output"]
    return outline_of([*links, (len(kinds) - 2, len(kinds) - 1)], kinds)


def points_along(route):
    t = np.linspace(0, 1, 30)[:, None]
    pieces = (np.array(route[i : i + 4]) for i in range(0, len(route) - 2, 3))
    return np.concatenate(
        [
            (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d
            for a, b, c, d in pieces
        ]
    )


@pytest.mark.parametrize("limit", [columns.MOST_FOR_GRAPHVIZ, 0], ids=["graphviz", "one sweep"])
@pytest.mark.parametrize("seed", range(12))
def test_boxes_stay_apart_and_arrows_cross_none(seed, limit, monkeypatch):
    monkeypatch.setattr(columns, "MOST_FOR_GRAPHVIZ", limit)
    outline, sizes = tangle(seed)
    layout = arrange(outline, sizes)
    centers, halves = np.array(layout.centers), np.array(sizes) / 2
    for a, b in combinations(range(len(sizes)), 2):
        assert (abs(centers[a] - centers[b]) >= halves[a] + halves[b]).any()
    for arrow, route in zip(outline.arrows, layout.routes, strict=True):
        assert route[0] == tuple(centers[arrow.start] + (0, halves[arrow.start][1]))
        assert route[-1][1] == centers[arrow.end][1] - halves[arrow.end][1]
        assert abs(route[-1][0] - centers[arrow.end][0]) < halves[arrow.end][0]
        assert all(above[1] <= below[1] for above, below in pairwise(route))
        assert not (abs(points_along(route)[:, None] - centers) < halves - 0.5).all(axis=2).any()


def test_blocks_meet_in_the_articulation_points():
    outline = residual(5)
    graph = nx.Graph((arrow.start, arrow.end) for arrow in outline.arrows)
    entries = {block.entry for block in blocks_of(outline, rows_of(outline))}
    assert entries - {None, 0} == set(nx.articulation_points(graph))


def test_equal_blocks_are_laid_out_once_and_found_as_a_repeat(monkeypatch):
    patterns = []

    def counted(pattern):
        patterns.append(pattern)
        return columns.columns_of(pattern)

    monkeypatch.setattr(routing, "columns_of", counted)
    outline = residual(500)
    layout = arrange(outline, [(232, 44)] * len(outline.boxes))
    assert len(patterns) == 3  # the input, a plain step, the residual block
    assert layout.repeats == [(tuple(range(2, 1502)), 500)]
    assert {x for x, _ in layout.centers[1::3]} == {0}


def test_a_repeat_needs_equal_types():
    kinds = ["input", *"abcabcabd", "output"]
    outline = outline_of(list(pairwise(range(len(kinds)))), kinds)
    assert arrange(outline, [(10, 10)] * len(kinds)).repeats == [((1, 2, 3, 4, 5, 6), 2)]


def test_a_repeat_ends_with_the_activation_of_its_last_block():
    kinds = ["input", "Relu", *["Conv", "Add", "Relu"] * 2, "output"]
    outline = outline_of([*pairwise(range(len(kinds))), (1, 3), (4, 6)], kinds)
    assert arrange(outline, [(10, 10)] * len(kinds)).repeats == [((2, 3, 4, 5, 6, 7), 2)]


def test_an_empty_graph_and_one_out_of_order():
    assert arrange(Outline((), ()), []) == ([], [], [])
    with pytest.raises(ValueError, match="after those"):
        arrange(outline_of([(0, 1), (1, 0)]), [(1, 1)] * 2)
