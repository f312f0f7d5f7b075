"""What a network says about one sample, once its outputs are decoded."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Classes:
    scores: np.ndarray  # one for each class


@dataclass(frozen=True, eq=False)
class Detections:
    """Best first, after NMS."""

    boxes: np.ndarray  # (n, 4): left, top, right, bottom, in pixels of the original picture
    scores: np.ndarray
    classes: np.ndarray


@dataclass(frozen=True, eq=False)
class Mask:
    classes: np.ndarray  # one for each pixel of the original picture; -1 where it was cropped


@dataclass(frozen=True, eq=False)
class Embedding:
    vector: np.ndarray  # of length 1


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: np.ndarray  # HWC bytes, in grey or RGB


Answer = Classes | Detections | Mask | Embedding | Picture
