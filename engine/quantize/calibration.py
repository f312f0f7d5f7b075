"""Measuring the float network's tensors on the user's samples, in one streamed pass."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from math import prod
from threading import Lock
from typing import NamedTuple, TypeVar

import numpy as np

from engine.errors import InputError
from engine.events import counted, log
from engine.graph.custom import CUSTOM_DOMAIN
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.graph.values import is_static_float, shape_of
from engine.quantize.channels import Channels
from engine.quantize.histogram import Histogram

Samples = Iterable[Mapping[str, np.ndarray]]
Wanted = Mapping[str, str]  # tensors, by the labels that their histograms are to have
Outcome = TypeVar("Outcome")

THREADS = min(os.cpu_count() or 1, 8)
_MOST_VALUES = 2**28  # in the tensors of all the samples that are in work at once


class Measurement(NamedTuple):
    histograms: dict[str, Histogram]
    samples: int
    varied: bool  # whether any of them is not blank


def measure(model: Model, tensors: Collection[str], samples: Samples) -> dict[str, Histogram]:
    (found,) = measure_together([(model, {name: name for name in tensors})], samples)
    warn_of(found.histograms)
    return found.histograms


def measure_together(graphs: Sequence[tuple[Model, Wanted]], samples: Samples) -> list[Measurement]:
    """Several graphs with the same inputs, on one reading of the samples."""
    runs = [_runner(model, wanted.values()) for model, wanted in graphs]
    found = [{label: Histogram() for label in wanted} for _, wanted in graphs]
    locks = {histogram: Lock() for histograms in found for histogram in histograms.values()}
    Histogram().add(np.zeros(1, np.float32))  # kernels that compile say so from this thread only

    def count(sample: Arrays) -> list[tuple[Histogram, Channels | None]]:
        counts = []
        for run, (_, wanted), histograms in zip(runs, graphs, found, strict=True):
            values = run(sample)
            for label, histogram in histograms.items():
                with locks[histogram]:
                    counts.append((histogram, histogram.count(values[wanted[label]])))
        return counts

    threads = min(_threads_for(model) for model, _ in graphs)
    checked = _Vetting(graphs[0][0], samples)
    for counts in _in_order(count, checked, threads):
        for histogram, channels in counts:
            histogram.join(channels)
    return [Measurement(histograms, checked.count, checked.varied) for histograms in found]


def float_values(
    model: Model, tensors: Iterable[str], samples: Iterable[Arrays]
) -> Iterator[Arrays]:
    """For each sample, its inputs and these tensors."""
    return _in_order(_runner(model, tensors), samples, _threads_for(model))


def _runner(model: Model, tensors: Iterable[str]) -> Callable[[Arrays], Arrays]:
    """One thread to a sample: shared between threads, a layer may sum in another order."""
    inputs = model.inputs
    computed = [name for name in dict.fromkeys(tensors) if name not in inputs]
    session = model.session(computed, threads=1) if computed else None
    return lambda sample: sample | session.run(sample, computed) if session else sample


def _in_order(
    work: Callable[[Arrays], Outcome], samples: Iterable[Arrays], threads: int
) -> Iterator[Outcome]:
    """The calling thread reads and decodes the next samples while the pool works."""
    pending = deque[Future[Outcome]]()
    with ThreadPoolExecutor(threads, "calibration") as pool:
        for sample in samples:
            # A generator may hand over one buffer again and again.
            pending.append(pool.submit(work, {name: a.copy() for name, a in sample.items()}))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _threads_for(model: Model) -> int:
    if has_custom_layers(model):  # their authors need not have thought of threads
        return 1
    values = (value for node in model.graph for value in node.outputs if is_static_float(value))
    return max(min(THREADS, _MOST_VALUES // (1 + sum(prod(shape_of(v)) for v in values))), 1)


def has_custom_layers(model: Model) -> bool:
    return any(node.domain == CUSTOM_DOMAIN for node in model.graph)


def vetted(model: Model, samples: Samples) -> Iterator[Arrays]:
    """The samples in the model's own types. Those that cannot give ranges are an error."""
    return iter(_Vetting(model, samples))


class _Vetting:
    def __init__(self, model: Model, samples: Samples) -> None:
        self._model, self._samples = model, samples
        self.count, self.varied = 0, False

    def __iter__(self) -> Iterator[Arrays]:
        for sample in self._samples:
            values = self._model.checked(sample)
            self.count += 1
            for name, array in values.items():
                if not np.isfinite(array).all():
                    message = f"calibration sample {self.count} has NaN or infinity in '{name}'"
                    raise InputError(message)
            self.varied = self.varied or not all(map(_is_blank, values.values()))
            yield values
        if not self.count:
            raise InputError("there are no calibration samples, and ranges cannot be guessed")
        log.info("Calibrated on %s of inputs", counted(self.count, "set"))
        warn_of_blanks(self.varied)


def warn_of_blanks(varied: bool) -> None:
    if not varied:
        log.warning(
            "Every calibration sample is blank (one constant value or colour), so the ranges say "
            "nothing about real inputs. Calibrate on a few dozen typical samples."
        )


def _is_blank(array: np.ndarray) -> bool:
    """Whether it is a picture of one colour, or a tensor of one value."""
    if array.ndim != 4:
        return bool((array == array.flat[0]).all())
    corners = [array[:1, :, :1, :1]] * (array.shape[1] <= 4) + [array[:1, :1, :1]] * (
        array.shape[3] <= 4
    )
    return any((array == corner).all() for corner in [*corners, array.flat[0]])


def warn_of(histograms: Mapping[str, Histogram]) -> None:
    silent = [name for name, histogram in histograms.items() if not histogram.span.magnitude]
    if 0 < len(silent) < len(histograms):
        log.warning("Always zero in calibration, so given a range of 1: %s", _some(silent))
    if unbounded := [name for name, histogram in histograms.items() if histogram.skipped]:
        log.warning("NaN or infinite in calibration, which codes cannot hold: %s", _some(unbounded))


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
