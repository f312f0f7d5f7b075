"""An evaluation's result. Its JSON keys are kept for good. Shares run from 0 to 1."""

from typing import Literal

import msgspec

CONFIDENCE = 0.95

Interval = tuple[float, float]
Task = Literal["classification", "detection", "segmentation", "embedding", "tensors"]
Effect = Literal["worse", "better", "different"]


class Metric(msgspec.Struct, frozen=True):
    """A score against the ground truth. Where one network is absent, so is the difference."""

    reference: float | None = msgspec.field(name="float")
    quantized: float | None
    difference: float | None  # quantized minus float
    interval: Interval | None  # of the difference, paired by sample


class Agreement(msgspec.Struct, frozen=True):
    """A score of the quantized network, with the float one's answers as the truth."""

    value: float
    interval: Interval


class Change(msgspec.Struct, frozen=True):
    """A sample that the two networks answer differently. The answers are in words."""

    sample: str
    picture: str | None
    effect: Effect
    expected: str | None
    reference: str = msgspec.field(name="float")
    quantized: str


class Evaluation(msgspec.Struct, frozen=True):
    """The first metric and the first agreement are the task's main ones."""

    job: str
    model: str
    target: str | None
    task: Task
    samples: int
    labelled: int  # how many of them the metrics rest on
    metrics: dict[str, Metric]
    agreement: dict[str, Agreement]
    changed: tuple[Change, ...]
    warnings: tuple[str, ...] = ()
    confidence: float = CONFIDENCE
