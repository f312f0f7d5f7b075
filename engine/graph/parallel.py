"""Working on several samples at once, a thread to each."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from math import prod
from typing import TypeVar

from engine.graph.custom import CUSTOM_DOMAIN
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.graph.values import is_static_float, shape_of

Outcome = TypeVar("Outcome")

THREADS = min(os.cpu_count() or 1, 8)
_MOST_VALUES = 2**28  # in the tensors of all the samples that are in work at once
_STREAMED_TENSORS = 8  # of the largest size, which a streamed sample is taken to hold


def in_order(
    work: Callable[[Arrays], Outcome], samples: Iterable[Arrays], threads: int
) -> Iterator[Outcome]:
    """The calling thread reads and decodes the next samples while the pool works, if it has any."""
    # A generator may hand over one buffer again and again.
    copies = ({name: array.copy() for name, array in sample.items()} for sample in samples)
    if not threads:
        yield from map(work, copies)
        return
    pending = deque[Future[Outcome]]()
    with ThreadPoolExecutor(threads, "sample") as pool:
        for sample in copies:
            pending.append(pool.submit(work, sample))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def threads_for(model: Model, keeps_tensors: bool) -> int:
    """For the pool of `in_order`. It is 0 if there is room for only one sample's tensors."""
    values = (value for node in model.graph for value in node.outputs if is_static_float(value))
    sizes = [1, *(prod(shape_of(value)) for value in values)]
    held = sum(sizes) if keeps_tensors else _STREAMED_TENSORS * max(sizes)
    # The authors of custom layers need not have thought of threads.
    most = 1 if has_custom_layers(model) else THREADS
    return max(min(most, _MOST_VALUES // held - 1), 0)


def has_custom_layers(model: Model) -> bool:
    return any(node.domain == CUSTOM_DOMAIN for node in model.graph)
