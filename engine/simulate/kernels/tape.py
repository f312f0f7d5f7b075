"""Calls of compiled routines, recorded once and then played without Python between them."""

import ctypes
import os
import struct
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import accumulate, groupby
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from engine.simulate.kernels.memory import scratch
from engine.simulate.kernels.native import player

PAUSE_SECONDS = 2e-5


class Call(NamedTuple):
    routine: int
    record: bytes
    scratch: int  # bytes
    memory: object  # whatever owns the addresses in the record


Task = list[Call]  # for one thread, in order
Stage = list[Task]  # may run at once, when the stage before has ended
Action = Stage | Callable[[], None]


@cache
def _layout(kind: type) -> str:
    members = get_type_hints(kind).values()
    return "".join("q" if m is int else "d" if m is float else _layout(m) for m in members)


def _flattened(record: tuple[Any, ...], fields: list[Any]) -> list[Any]:
    for field in record:
        if isinstance(field, tuple):
            _flattened(field, fields)
        else:
            fields.append(field)
    return fields


def recorded(routine: int, record: tuple[Any, ...], memory: object, scratch: int = 0) -> Call:
    packed = struct.pack(_layout(type(record)), *_flattened(record, []))
    return Call(routine, packed, scratch, memory)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="kernel")


@cache
def _player() -> Callable[..., None]:
    """A foreign function, so it runs without the GIL."""
    return ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 5)(player.play())


class Tape:
    def __init__(self, stages: Iterable[Stage], threads: int = 1) -> None:
        self._calls: list[Call] = []
        tasks: list[int] = []
        self._count = widest = 0
        for stage in stages:
            for task in stage:
                tasks += player.Task(self._count, len(self._calls), len(self._calls) + len(task))
                self._calls += task
            self._count, widest = self._count + len(stage), max(widest, len(stage))
        tasks += player.Task(self._count, 0, 0)
        self._helpers = min(threads, widest) - 1
        self._scratch = max((call.scratch for call in self._calls), default=0)

        self._records = ctypes.create_string_buffer(b"".join([c.record for c in self._calls]))
        sizes = (len(call.record) for call in self._calls)
        addresses = accumulate(sizes, initial=ctypes.addressof(self._records))
        calls = [n for c, at in zip(self._calls, addresses, strict=False) for n in (c.routine, at)]
        self._table = np.array(tasks + calls, np.int64)
        start = self._table.ctypes.data
        self._arguments = start, self._count, start + 8 * len(tasks)

    def __call__(self) -> None:
        """A helper that comes late finds nothing left to take, so none is waited for."""
        progress = (ctypes.c_int64 * 2)()
        for _ in range(self._helpers):
            _pool(os.getpid()).submit(self._take_part, progress)
        self._take_part(progress)

    def _take_part(self, progress: Any) -> None:
        while True:
            _player()(ctypes.addressof(progress), *self._arguments, scratch(self._scratch))
            if progress[1] == self._count:
                return
            time.sleep(PAUSE_SECONDS)


def joined(actions: Sequence[Action], threads: int = 1) -> list[Callable[[], None]]:
    """The actions, with each run of stages as one tape."""
    steps: list[Any] = []
    group: Any
    for is_python, group in groupby(actions, callable):
        if is_python:
            steps += group
        else:
            steps.append(Tape(group, threads))
    return steps
