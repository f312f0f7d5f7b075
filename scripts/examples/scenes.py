"""Scenes of several Fashion-MNIST articles, with the box of each."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from engine.plugins.builtin.boxes import overlaps

HEIGHT, WIDTH = 96, 128
SIDES = (24, 42)
MOST_ARTICLES = 5
MOST_OVERLAP = 0.05
INK = 24  # darker pixels are not part of an article


class Scene(NamedTuple):
    pixels: np.ndarray
    boxes: np.ndarray  # left, top, right, bottom
    classes: list[int]


def compose(pictures: np.ndarray, classes: np.ndarray, random: np.random.Generator) -> Scene:
    shades = Image.fromarray(random.integers(0, 48, (3, 4), np.uint8))
    pixels = np.array(shades.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR))
    boxes, placed = np.zeros((0, 4)), []
    for index in random.integers(len(pictures), size=random.integers(2, MOST_ARTICLES + 2)):
        article = _cut_out(pictures[index], int(random.integers(*SIDES)))
        height, width = article.shape
        top, left = random.integers(HEIGHT - height + 1), random.integers(WIDTH - width + 1)
        box = np.array([left, top, left + width, top + height])
        if len(placed) < MOST_ARTICLES and not (overlaps(box, boxes) > MOST_OVERLAP).any():
            area = pixels[top : top + height, left : left + width]
            np.maximum(area, article, out=area)
            boxes = np.vstack([boxes, box])
            placed.append(int(classes[index]))
    return Scene(pixels, boxes, placed)


def _cut_out(picture: np.ndarray, side: int) -> np.ndarray:
    article = np.asarray(Image.fromarray(picture).resize((side, side), Image.Resampling.BILINEAR))
    rows, columns = (np.flatnonzero(article.max(axis) > INK) for axis in (1, 0))
    return article[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
