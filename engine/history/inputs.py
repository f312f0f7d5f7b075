"""Which files a run has read. Only recording needs this, and it loads the heavy readers."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from engine.config.job import Job
from engine.config.settings import is_path
from engine.config.toml_reading import read_toml
from engine.errors import InputError
from engine.events import quietly
from engine.files import read_bytes
from engine.history.settings import stated_values
from engine.paths import typed_path
from engine.vision.lists import sample_files

_LARGEST_BARE_GRAPH = 16 * 2**20  # a larger ONNX file is taken to hold its own weights


def input_files(job: Job) -> Iterator[tuple[str, Path]]:
    """Each file or sample folder, after the key of the setting that leads to it."""
    if job.vendor.config is not None:
        yield "config", job.vendor.config
    if job.vendor.dialect == "tidl_inference" and job.vendor.io_file is not None:
        yield "config", job.vendor.io_file
    for key, value in stated_values(job).items():
        if is_path(key, value):
            yield key, Path(value)
            # A file that the run had no use for may well be missing or unreadable.
            with suppress(InputError, DecodeError):
                yield from ((key, path) for path in _named_by(job, key, Path(value)))


def _named_by(job: Job, key: str, path: Path) -> list[Path]:
    if key == "model" and path.suffix.lower() == ".onnx":
        return _external_weights(path)
    if key == "target":
        return _extended_targets(path)
    owner, _, name = key.rpartition(".")
    if name not in ("calibration", "samples"):
        return []
    feeds = [job.feed(owner.removeprefix("inputs."))] if owner else [job, *job.inputs.values()]
    file_format = next((f.file_format for f in feeds if f.file_format != "auto"), "auto")
    with quietly():  # the run has said all this when it read them
        files = sample_files(path, file_format, job.vendor.root)
    # Files past the limit are never read. Calibration samples may stand in as test samples.
    if name == "samples":
        files = files[: job.sample_count]
    elif job.calibration_count is not None:
        files = files[: max(job.calibration_count, job.sample_count)]
    return [file.path for file in files]


def _external_weights(model: Path) -> list[Path]:
    graph = onnx.ModelProto.FromString(read_bytes(model, _LARGEST_BARE_GRAPH)).graph
    entries = (entry for tensor in graph.initializer for entry in tensor.external_data)
    return [model.parent / entry.value for entry in entries if entry.key == "location"]


def _extended_targets(path: Path) -> list[Path]:
    chain = [path.resolve()]
    while (name := str(read_toml(path).get("extends"))).lower().endswith(".toml"):
        path = path.parent / typed_path(name)
        if path.resolve() in chain:
            break
        chain.append(path.resolve())
    return chain[1:]
