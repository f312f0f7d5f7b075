"""Calibration statistics on disk, under a digest of all that decides them."""

import hashlib
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs

from engine.errors import InputError
from engine.events import DETAILS, log
from engine.files import read_bytes, write_atomically
from engine.quantize.calibration import Measurement
from engine.quantize.histogram import Histogram, Packed

FOLDER_VARIABLE = "NPU_STUDIO_STATISTICS"  # a folder, or "off"
MOST_BYTES = 512 * 2**20
_SUFFIX = ".statistics"
_CHECK_BYTES = 4


class _Entry(msgspec.Struct):
    histograms: dict[str, Packed]
    count: int
    varied: bool


def folder() -> Path | None:
    if named := os.environ.get(FOLDER_VARIABLE):
        return None if named == "off" else Path(named)
    return platformdirs.user_cache_path("npu-studio", appauthor=False) / "statistics"


def digest(parts: Iterable[bytes | memoryview]) -> str:
    # SHA-1 for its speed on a model's weights. A key guards nothing but the user's own cache.
    hasher = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        hasher.update(len(part).to_bytes(8, "little"))
        hasher.update(part)
    return hasher.hexdigest()


def read(key: str) -> Measurement | None:
    """None if there is no such entry, or if it is damaged."""
    if (path := _path(key)) is None:
        return None
    try:
        content = memoryview(read_bytes(path, MOST_BYTES))
        if content[:_CHECK_BYTES] != _check(key, content[_CHECK_BYTES:]):
            return None
        entry = msgspec.msgpack.decode(content[_CHECK_BYTES:], type=_Entry)
        histograms = {name: Histogram.unpacked(p) for name, p in entry.histograms.items()}
    except (InputError, msgspec.DecodeError, ValueError):
        return None
    with suppress(OSError):
        os.utime(path)  # those used longest ago go first
    return Measurement(histograms, entry.count, entry.varied)


def write(key: str, measurement: Measurement) -> None:
    """A cache that cannot be written costs time, and nothing else."""
    if (path := _path(key)) is None:
        return
    packed = {name: histogram.packed() for name, histogram in measurement.histograms.items()}
    content = msgspec.msgpack.encode(_Entry(packed, measurement.samples, measurement.varied))
    try:
        if _CHECK_BYTES + len(content) <= MOST_BYTES:
            write_atomically(path, _check(key, content) + content)
            _trim(path.parent)
    except (InputError, OSError) as error:
        log.log(DETAILS, "The calibration statistics are not kept: %s", error)


def _path(key: str) -> Path | None:
    home = folder()
    return home and home / f"{key}{_SUFFIX}"


def _check(key: str, content: bytes | memoryview) -> bytes:
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(_CHECK_BYTES, "little")


def _trim(home: Path) -> None:
    entries, total = [(path.stat(), path) for path in home.glob(f"*{_SUFFIX}")], 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        total += status.st_size
        if total > MOST_BYTES:
            path.unlink(missing_ok=True)
