"""Where a job's files go, so that none replaces what a vendor's tool wrote."""

import glob
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from engine.config.job import Job
from engine.errors import InputError
from engine.events import log
from engine.files import MAX_JSON_BYTES, read_bytes, write_atomically

_BESIDE = ".npu"  # added to a name that another tool's file has
_MARKER = "npu-studio.txt"


class _Named(msgspec.Struct):
    format: str


def writing_into(job: Job, folder: Path) -> Job:
    """The job with every file that it writes in this folder, under the same names."""

    def moved(path: Path | None) -> Path | None:
        return path and folder.absolute() / path.name

    vendor = job.vendor
    written = ["log_file", "trace_path", "raw_output"]
    written += ["io_file"] if vendor.dialect != "tidl_inference" else []
    vendor = vendor.model_copy(update={key: moved(getattr(vendor, key)) for key in written})
    return job.model_copy(update={"output": moved(job.output), "vendor": vendor})


def without_dumps(job: Job) -> Job:
    return job.model_copy(update={"vendor": job.vendor.model_copy(update={"trace_format": None})})


def require_writable_output(job: Job) -> None:
    """So that a long conversion is not made for nothing. The folder need not be there yet."""
    folder = next(filter(os.path.exists, job.output.parents), None) if job.output else None
    if folder and not os.access(folder, os.W_OK):
        raise InputError("this folder is read-only: set output to a file somewhere else", folder)


def free_path(path: Path, is_ours: Callable[[Path], bool]) -> Path:
    """The path, or one beside it if something else is there already."""
    if os.path.isdir(path):  # noqa: PTH112  (never raises)
        raise InputError("the output must be a file, and this is a folder", path)
    while os.path.lexists(path) and not is_ours(path):
        path = _beside(path)
    return path


def has_format(path: Path, format: str) -> bool:
    """Whether it is a JSON file of ours that names this format, in any version."""
    try:
        return msgspec.json.decode(read_bytes(path, MAX_JSON_BYTES), type=_Named).format == format
    except (InputError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return False


def written_here(places: Iterable[Path | None], is_ours: Callable[[Path], bool]) -> Path | None:
    """The first file of ours at one of these paths, or beside it where `free_path` put it."""
    paths = (p.with_name(p.name + ending) for p in places if p for ending in ("", _BESIDE))
    return next(filter(is_ours, paths), None)


def claim_folder(folder: Path) -> Path:
    """A folder for dumps. They look like the vendor's own, so a marker tells them apart."""
    while (
        os.path.lexists(folder) and not os.path.lexists(folder / _MARKER) and not _is_empty(folder)
    ):
        folder = _beside(folder)
    _mark(folder / _MARKER)
    return folder


def claim_prefix(prefix: Path) -> Path:
    """The same for traces, whose names go on from a prefix with a number."""
    while not os.path.lexists(marker := prefix.with_name(prefix.name + _MARKER)):
        if glob.glob(f"{glob.escape(str(prefix))}[0-9]*"):  # noqa: PTH207  (never raises)
            prefix = _beside(prefix)
        else:
            _mark(marker)
    return prefix


def _is_empty(folder: Path) -> bool:
    """Hidden files do not count: a run that was killed may have left its draft."""
    return folder.is_dir() and not any(folder.glob("[!.]*"))


def _beside(path: Path) -> Path:
    beside = path.with_name(path.name + _BESIDE)
    log.warning("%s was not made by NPU Studio, so it is kept. Writing %s", path, beside.name)
    return beside


def _mark(marker: Path) -> None:
    write_atomically(marker, b"NPU Studio's simulator wrote these dumps, and may replace them.\n")
