"""Measuring the float network's tensors on the user's samples, in one streamed pass."""

from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from engine.errors import InputError
from engine.events import counted, log
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.quantize.histogram import Histogram

Samples = Iterable[Mapping[str, np.ndarray]]


def measure(model: Model, tensors: Collection[str], samples: Samples) -> dict[str, Histogram]:
    histograms = {name: Histogram() for name in tensors}
    for values in float_values(model, tensors, vetted(model, samples)):
        for name, histogram in histograms.items():
            histogram.add(values[name])
    warn_of(histograms)
    return histograms


def float_values(
    model: Model, tensors: Iterable[str], samples: Iterable[Arrays]
) -> Iterator[Arrays]:
    """For each sample, its inputs and these tensors."""
    computed = [name for name in dict.fromkeys(tensors) if name not in model.inputs]
    session = model.session(computed) if computed else None
    return (sample | session.run(sample, computed) if session else sample for sample in samples)


def vetted(model: Model, samples: Samples) -> Iterator[Arrays]:
    """The samples in the model's own types. Those that cannot give ranges are an error."""
    count, varied = 0, False
    for count, sample in enumerate(samples, 1):
        values = model.checked(sample)
        for name, array in values.items():
            if not np.isfinite(array).all():
                raise InputError(f"calibration sample {count} has NaN or infinity in '{name}'")
        varied = varied or not all(map(_is_blank, values.values()))
        yield values
    if not count:
        raise InputError("there are no calibration samples, and ranges cannot be guessed")
    log.info("Calibrated on %s of inputs", counted(count, "set"))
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
