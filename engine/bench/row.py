"""The rows of a sweep. Their JSON keys are kept for good."""

from pathlib import Path
from typing import Literal

import msgspec

from engine.errors import InputError
from engine.evaluation.result import Agreement, Metric, Task
from engine.files import read_versioned_json

STEM = "bench"  # of the files that hold the table
VERSION = 1
_ESTIMATES = (
    "npu_mac_share", "latency_ms", "latency_range_ms", "arena_bytes",
    "constants_bytes", "dram_bytes",
)  # fmt: skip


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


class Sweep(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    rows: list[Row]


def read_rows(path: Path) -> list[Row]:
    rows = read_versioned_json(path, Sweep, "sweep", VERSION).rows
    for number, row in enumerate(rows, 1):
        lacking = [key for key in _ESTIMATES if getattr(row, key) is None]
        if row.status == "done" and lacking:
            raise InputError(f"row {number} is done, but has no {lacking[0]}", path)
    return rows
