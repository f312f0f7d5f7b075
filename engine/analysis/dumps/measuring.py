"""One dump against one simulated tensor.

Binary files state no type, scale or padding. Each reading that their size allows is tried, and
the one that agrees best is taken and named.
"""

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from engine.analysis.dumps.findings import DIVERGES_DB, Verdict
from engine.analysis.dumps.folder import Dump
from engine.analysis.dumps.sites import Simulated, Site
from engine.analysis.metrics import ErrorMeter
from engine.analysis.report import Error
from engine.graph.values import Shape
from engine.net.coding import FixedPoint, Linear, Logarithmic, Real
from engine.net.layers import Tensor
from engine.vision.preprocess import normalize

IDENTICAL_DB = 95.0  # what six printed digits keep
_WIDEST_BORDER = 8
_MOST_BORDERS = 40
_FEWEST_TO_FIT = 8  # fewer values agree with almost anything once their scale is fitted
_FIXED = FixedPoint()
_FIXED_NOTE = "read as 20.12"


class Reading(NamedTuple):
    """Real values of both sides, in the simulated tensor's shape."""

    board: np.ndarray
    simulated: np.ndarray
    equal_codes: float | None = None
    note: str = ""
    is_other_type: bool = False  # than the simulator's


class Measurement(NamedTuple):
    reading: Reading
    error: Error

    @property
    def verdict(self) -> Verdict:
        if self.error.sqnr_db < DIVERGES_DB:
            return "diverges"
        is_same = self.error.sqnr_db >= IDENTICAL_DB and self.reading.equal_codes in (None, 1.0)
        return "identical" if is_same else "close"


def error_of(simulated: np.ndarray, board: np.ndarray) -> Error:
    meter = ErrorMeter()
    with np.errstate(all="ignore"):
        meter.add(simulated, np.where(np.isnan(board) & ~np.isnan(simulated), np.inf, board))
    return meter.result() or Error(0.0, -200.0, 0.0)


def fits(dump: Dump, site: Site) -> bool:
    """Whether the file is of the tensor's size, or that of one row of its batch."""
    return _count(dump, site) is not None


def has_shape(dump: Dump, site: Site) -> bool:
    """Whether the axes agree too, as far as the file states them."""
    stated = dump.numbers.shape if dump.content == "npy" else dump.shape
    axes = _long_axes(stated or ())
    return len(axes) < 2 or axes in (_long_axes(site.shape), _long_axes(site.shape[1:]))


def _long_axes(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)


def _count(dump: Dump, site: Site) -> int | None:
    for count in (math.prod(site.shape), math.prod(site.shape[1:]) * (len(site.shape) > 1)):
        if dump.content != "bytes":
            is_held = count == dump.numbers.size
        elif dump.shape:
            is_held = count == math.prod(dump.shape)
        elif dump.plane and dump.plane != (1, 1) and dump.plane != (1, *site.shape)[-2:]:
            is_held = False
        else:
            is_held = count > 0 and next(_row_layouts(dump, site, count), None) is not None
        if is_held:
            return count
    return None


def measure(dump: Dump, site: Site, run: Simulated) -> Measurement | None:
    """None if there is no way to read the file as this tensor."""
    count = _count(dump, site)
    if count is None:
        return None
    with np.errstate(all="ignore"):  # a wrong reading may hold any float
        tried = (_scored(reading) for reading in _readings(dump, site, run, count))
        best = max(tried, key=_merit, default=None)
        if best is None or best.verdict != "diverges":
            return _with_twin(best, dump, site, run)
        if _lacks_scale(dump) and count >= _FEWEST_TO_FIT:
            coded = (r for r in _readings(dump, site, run, count) if r.equal_codes is not None)
            fitted = (_scored(_rescaled(r, site)) for r in coded if _FIXED_NOTE not in r.note)
            best = max((m for m in fitted if m.verdict != "diverges"), key=_merit, default=best)
    return _with_twin(best, dump, site, run)


def _scored(reading: Reading) -> Measurement:
    return Measurement(reading, error_of(reading.simulated, reading.board))


def _merit(found: Measurement) -> tuple[float, bool, float, float]:
    """Among poor readings the likest counts, as one that gives nearly zeros always has 0 dB."""
    reading, error = found
    sqnr = max(error.sqnr_db, DIVERGES_DB)
    return sqnr, not reading.is_other_type, error.cosine, reading.equal_codes or 0


def _lacks_scale(dump: Dump) -> bool:
    return dump.content in ("bytes", "code_hex") or (
        dump.content == "npy" and dump.numbers.dtype.kind in "iu"
    )


def _with_twin(
    found: Measurement | None, dump: Dump, site: Site, run: Simulated
) -> Measurement | None:
    twin = measure(dump.twin, site, run) if dump.twin else None
    if found is None or twin is None:
        return found
    if twin.verdict == "diverges" and found.verdict != "diverges":
        return twin._replace(reading=twin.reading._replace(note="by the codes in its twin file"))
    return found._replace(reading=found.reading._replace(equal_codes=twin.reading.equal_codes))


def _rescaled(reading: Reading, site: Site) -> Reading:
    """At an input no offset is fitted, since that would hide a wrong mean."""
    board, simulated = reading.board.astype(np.float64), reading.simulated.astype(np.float64)
    centres = (board.mean(), simulated.mean()) if site.layer else (0.0, 0.0)
    board, simulated = board - centres[0], simulated - centres[1]
    gain = max(float((board * simulated).sum() / max((board * board).sum(), 1e-300)), 0.0)
    if not np.isfinite(gain) or error_of(simulated, gain * board).sqnr_db < DIVERGES_DB / 2:
        return reading
    note = f"the file states no scale, and {gain:.4g} times the simulator's fits it"
    notes = "; ".join(filter(None, (reading.note, note)))
    return reading._replace(board=gain * board + centres[1], note=notes)


def _readings(dump: Dump, site: Site, run: Simulated, count: int) -> Iterator[Reading]:
    numbers = dump.numbers
    if dump.content == "fixed_hex":
        yield _as_fixed_point(numbers.view(np.int32), site, run, "")
    elif dump.content == "code_hex":
        for tensor in site.versions:
            if isinstance(tensor.coding, Logarithmic) and numbers.max() < 2**tensor.coding.bits:
                yield _as_codes(numbers.astype(tensor.coding.dtype), tensor, run, "")
    elif dump.content != "bytes":
        yield from _typed_readings(numbers.ravel(), site, run, "")
    else:
        for elements, note in _elements(dump, site, count):
            for kind in "fi" if elements.itemsize == 4 else "iu":
                typed = elements.view(f"<{kind}{elements.itemsize}")
                yield from _typed_readings(typed, site, run, note, is_typed=False)


def _typed_readings(
    numbers: np.ndarray, site: Site, run: Simulated, note: str, is_typed: bool = True
) -> Iterator[Reading]:
    def noted(more: str) -> str:
        return "; ".join(filter(None, (note, more)))

    is_float = numbers.dtype.kind == "f"
    for tensor in site.versions:
        coding = tensor.coding
        simulated = run.part(coding.decode(run.codes(tensor)), numbers.size)
        if is_float or (isinstance(coding, Real) and (is_typed or "float" not in coding.dtype)):
            yield Reading(_shaped(numbers, simulated), simulated, None, note)
        elif numbers.dtype == coding.dtype and not isinstance(coding, FixedPoint):
            yield _as_codes(numbers, tensor, run, note)
        elif isinstance(coding, Linear) and numbers.itemsize < 4:
            other = _as_codes(numbers, tensor, run, noted(f"read as {numbers.dtype}"))
            yield other._replace(is_other_type=True)
    if numbers.dtype == np.int32:
        yield _as_fixed_point(numbers, site, run, noted(_FIXED_NOTE))
    steps = run.preprocessing.get(site.versions[0].name)
    if numbers.dtype == np.uint8 and site.layer is None and steps and steps.layout:
        simulated = run.part(run.codes(site.versions[0]), numbers.size)
        pixels = normalize(numbers.reshape(simulated.shape), steps)
        yield Reading(pixels, simulated, None, noted("read as pixels, before mean and scale"))


def _shaped(numbers: np.ndarray, like: np.ndarray) -> np.ndarray:
    """A shape that depends on the data may differ from the planned one, and then nothing agrees."""
    return numbers.reshape(like.shape) if numbers.size == like.size else np.zeros_like(like)


def _as_codes(codes: np.ndarray, tensor: Tensor, run: Simulated, note: str) -> Reading:
    own = run.part(run.codes(tensor), codes.size)
    codes, decode = _shaped(codes, own), tensor.coding.decode
    return Reading(decode(codes), decode(own), float(np.mean(codes == own)), note)


def _as_fixed_point(words: np.ndarray, site: Site, run: Simulated, note: str) -> Reading:
    own = run.part(run.fixed_point(site), words.size)
    words = _shaped(words, own)
    return Reading(_FIXED.decode(words), _FIXED.decode(own), float(np.mean(words == own)), note)


def _elements(dump: Dump, site: Site, count: int) -> Iterator[tuple[np.ndarray, str]]:
    """Each way to take `count` elements from the bytes, as unsigned integers."""
    data = dump.numbers
    for size, width, stride in _row_layouts(dump, site, count):
        rows = data.view(f"<u{size}").reshape(-1, stride)[:, :width]
        yield rows.ravel(), f"rows padded to {stride * size} bytes" * (stride > width)
    if dump.shape and dump.plane:
        for size in (1, 2, 4):
            if data.size % size == 0 and data.size > count * size:
                yield from islice(_unbordered(data.view(f"<u{size}"), dump.shape), _MOST_BORDERS)


def _row_layouts(dump: Dump, site: Site, count: int) -> Iterator[tuple[int, int, int]]:
    """Element size, row width and stride. NNIE's blobs have int32 rows padded to 16 or 32 bytes."""
    width = (1, *site.shape)[-1]
    layouts = [(size, width, width) for size in (1, 2, 4)]
    if dump.plane is None:
        layouts += [(4, width, math.ceil(width / step) * step) for step in (4, 8)]
    for size, width, stride in dict.fromkeys(layouts):
        if count * stride * size == dump.numbers.size * width:
            yield size, width, stride


def _unbordered(elements: np.ndarray, shape: Shape) -> Iterator[tuple[np.ndarray, str]]:
    """The planes of a padded trace, for each border that holds only zeros."""
    batch, (height, width) = shape[0], shape[-2:]
    channels = math.prod(shape[1:-2])
    for spare in (0, 1):
        pitch, rest = divmod(elements.size, batch * (channels + spare))
        if rest or pitch < height * width:
            continue
        planes = elements.reshape(batch, channels + spare, pitch)
        if planes[:, channels:].any():
            continue
        used = np.flatnonzero(planes.any(axis=(0, 1)))
        for line, top, left in _borders(used, pitch, height, width):
            places = (top + np.arange(height))[:, None] * line + left + np.arange(width)
            yield planes[:, :channels, places.ravel()].ravel(), "its padding was left out"


def _borders(used: np.ndarray, pitch: int, height: int, width: int) -> list[tuple[int, int, int]]:
    """Line length, top and left that keep all places in use. Even borders come first."""
    found, sides = [], range(_WIDEST_BORDER + 1)
    for line in range(width, width + 2 * _WIDEST_BORDER + 1):
        rows, columns = np.divmod(used, line)
        tops = [t for t in sides if not used.size or t <= rows[0] <= rows[-1] < t + height]
        first, last = columns.min(initial=line), columns.max(initial=0)
        lefts = [left for left in sides if left <= first and last < left + width <= line]
        found += [(line, t, x) for t, x in product(tops, lefts) if (t + height) * line <= pitch]

    def unevenness(border: tuple[int, int, int]) -> int:
        line, top, left = border
        return abs(line - width - 2 * left) + abs(pitch // line - height - 2 * top) + pitch % line

    return sorted(found, key=unevenness)
