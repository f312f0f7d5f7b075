"""Spreading work over processes of this computer, or over a Dask cluster."""

import os

from engine.cluster.workers import ClusterLost, InProcess, Pending, WorkerCrashed, Workers
from engine.errors import InputError

__all__ = ["ClusterLost", "InProcess", "Pending", "WorkerCrashed", "Workers", "open_workers"]

MOST_BY_DEFAULT = 8  # each holds the whole network twice
MOST_WORKERS = 256


def open_workers(count: int | None = None, scheduler: str | None = None) -> Workers:
    """A context manager. `count` is one for each core by default, and 0 starts no process."""
    if scheduler is not None:
        try:
            from engine.cluster.remote import DaskWorkers
        except ImportError:
            raise InputError("a scheduler needs Dask: pip install distributed") from None
        return DaskWorkers(scheduler)
    if count == 0:
        return InProcess()
    from engine.cluster.local import LocalWorkers

    return LocalWorkers(count or min(os.cpu_count() or 1, MOST_BY_DEFAULT))
