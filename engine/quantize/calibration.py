"""Measuring the float network's tensors on the user's samples, in one streamed pass."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from engine.events import counted, log
from engine.graph.model import Model
from engine.graph.parallel import in_order, threads_for
from engine.graph.runtime import Arrays
from engine.graph.streaming import FloatStream
from engine.quantize.channels import Channels
from engine.quantize.histogram import Histogram

Samples = Iterable[Mapping[str, np.ndarray]]
Wanted = Mapping[str, str]  # tensors, by the labels that their histograms are to have


class Measurement(NamedTuple):
    histograms: dict[str, Histogram]
    samples: int
    varied: bool  # whether any of them is not blank


def measure(model: Model, tensors: Collection[str], samples: Samples) -> dict[str, Histogram]:
    (found,) = measure_together(model, [Probe(model, {name: name for name in tensors})], samples)
    warn_of(found.histograms)
    return found.histograms


class Probe:
    """A graph, ready to give some tensors. It does not keep the graph's own weights alive."""

    def __init__(self, model: Model, wanted: Wanted) -> None:
        self.wanted = wanted
        self.stream = FloatStream(model, wanted.values())
        self.threads = threads_for(model, keeps_tensors=False)


def measure_together(model: Model, probes: Sequence[Probe], samples: Samples) -> list[Measurement]:
    """Several graphs with this model's inputs, on one reading of the samples."""
    found = [{name: Histogram() for name in probe.wanted.values()} for probe in probes]
    locks = {histogram: Lock() for histograms in found for histogram in histograms.values()}

    def count(sample: Arrays) -> list[tuple[Histogram, Channels | None]]:
        counts = []
        for probe, histograms in zip(probes, found, strict=True):
            for name, values in probe.stream.run(sample):
                with locks[histogram := histograms[name]]:
                    counts.append((histogram, histogram.count(values)))
        return counts

    checked = _Vetting(model, samples)
    for counts in in_order(count, checked, min(probe.threads for probe in probes)):
        for histogram, channels in counts:
            histogram.join(channels)
    labelled = (
        {label: histograms[name] for label, name in probe.wanted.items()}
        for probe, histograms in zip(probes, found, strict=True)
    )
    return [Measurement(histograms, checked.count, checked.varied) for histograms in labelled]


def float_values(
    model: Model, tensors: Iterable[str], samples: Iterable[Arrays]
) -> Iterator[Arrays]:
    """For each sample, its inputs and these tensors."""
    stream, threads = FloatStream(model, tensors), threads_for(model, keeps_tensors=True)
    return in_order(lambda sample: sample | dict(stream.run(sample)), samples, threads)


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
