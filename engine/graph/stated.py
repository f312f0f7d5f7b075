"""The quantization that a model file states. The graph itself stays float."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Stated:
    """real = scales * (code - zero_points). `Model.stated` holds these by the value's name.

    A value keeps its name only while it holds the same numbers, so whatever a rewrite changes
    loses what was stated of it.
    """

    scales: np.ndarray  # float32: one, or one for each position on `axis`
    zero_points: np.ndarray  # int64, as many
    dtype: str
    axis: int = 0  # of the value as the graph holds it
    codes: np.ndarray | None = None  # a constant's, in its shape: float32 cannot hold every int32
