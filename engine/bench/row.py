"""One row of a sweep. Its JSON keys are kept for good."""

from typing import Literal

import msgspec

from engine.evaluation.result import Agreement, Metric, Task

STEM = "bench"  # of the files that hold the table


class Row(msgspec.Struct, frozen=True):
    """The figures are None, and `reason` says why, unless the status is "done".

    A job with no test samples has no accuracy. Changed samples are only counted.
    """

    job: str
    model: str
    target: str | None
    precision: str | None
    status: Literal["done", "skipped", "failed"] = "done"
    reason: str | None = None
    task: Task | None = None
    samples: int = 0
    labelled: int = 0
    metrics: dict[str, Metric] = {}
    agreement: dict[str, Agreement] = {}
    changed_count: int | None = None
    vendor_accepts: bool | None = None
    npu_mac_share: float | None = None
    latency_ms: float | None = None
    latency_range_ms: tuple[float, float] | None = None
    arena_bytes: int | None = None
    constants_bytes: int | None = None
    dram_bytes: int | None = None
    warnings: tuple[str, ...] = ()

    @property
    def main_metric(self) -> tuple[str | None, Metric]:
        return next(iter(self.metrics.items()), (None, Metric(None, None, None, None)))

    @property
    def main_agreement(self) -> tuple[str | None, float | None]:
        return next(((name, found.value) for name, found in self.agreement.items()), (None, None))
