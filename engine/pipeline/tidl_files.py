"""What a TIDL import leaves beside the net file, and how an inference finds it again."""

import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from engine.analysis.dumps.tidl import layer_info, net_log
from engine.analysis.graph_picture import graph_picture
from engine.analysis.outline import outline_network
from engine.compiler import program_of
from engine.config.feed import Feed, RawType
from engine.config.job import Job
from engine.errors import InputError
from engine.events import log
from engine.files import read_versioned_json, write_atomically
from engine.graph.values import Shape
from engine.net.compiled_file import Compiled, checksum_of
from engine.net.network import Network
from engine.pipeline.destinations import free_path, has_format
from engine.pipeline.feeding import feeds_of, shapes_of, with_named_inputs
from engine.profile.estimation import estimate
from engine.profile.exports import tidl_performance_csv

IO_FORMAT = "npu-studio io"
IO_VERSION = 1


class IoFile(msgspec.Struct, frozen=True):
    """JSON of our own: the layout of TI's file is not public, and changes between releases."""

    format: str
    version: int
    net_checksum: str
    inputs: dict[str, Shape]
    outputs: dict[str, Shape]
    raw_types: dict[str, RawType]  # of each input's raw frames
    output_type: Annotated[str, msgspec.Meta(pattern=r"^(u?int(8|16|32|64)|float32)\Z")] | None
    output_layout: Literal["NCHW", "NHWC"]


def write_import_files(job: Job, compiled: Compiled, net_file: Path) -> None:
    """The IO file, the layer tables, the graph picture and the performance estimate."""
    network, files = compiled.network, []
    if job.vendor.io_file is not None:  # first, since the net file is of no use without it
        files.append(free_path(job.vendor.io_file, is_io_file))
        write_atomically(files[-1], _io_content(job, network, net_file))
    for ending, content in (
        (".layer_info.txt", layer_info(network).encode()),
        ("_netLog.txt", net_log(network).encode()),
        (".perf.csv", tidl_performance_csv(estimate(program_of(compiled))).encode()),
        (".svg", graph_picture(outline_network(network))),
    ):
        files.append(net_file.with_name(net_file.name + ending))
        write_atomically(files[-1], content)
    log.info("Wrote %s", ", ".join(path.name for path in files))


def _io_content(job: Job, network: Network, net_file: Path) -> bytes:
    inputs = shapes_of(network.inputs)
    content = IoFile(
        IO_FORMAT,
        IO_VERSION,
        checksum_of(net_file),
        inputs,
        shapes_of(network.outputs),
        # After an import from pictures, raw frames are 8-bit pixels.
        {
            n: f.raw_type if f.file_format == "raw" else "uint8"
            for n, f in feeds_of(job, inputs).items()
        },
        job.vendor.output_type,
        job.vendor.output_layout,
    )
    return msgspec.json.format(msgspec.json.encode(content))


def is_io_file(path: Path) -> bool:
    return has_format(path, IO_FORMAT)


def with_import_settings(job: Job, io_file: Path) -> Job:
    """An inference's job, with the element types and the layout that the import was given."""
    stored = read_io_file(io_file)
    if stored.net_checksum != checksum_of(job.model):
        raise InputError(
            f"this IO file does not belong to {job.model.name}: name the two of one import, or "
            "run the import again if it was interrupted",
            io_file,
        )
    outputs = {"output_type": stored.output_type, "output_layout": stored.output_layout}
    job = job.model_copy(update={"vendor": job.vendor.model_copy(update=outputs)})
    if "raw_type" in job.model_fields_set:
        return job
    given = with_named_inputs(job, stored.inputs).inputs
    feeds = {name: Feed(raw_type=raw_type) for name, raw_type in stored.raw_types.items()}
    for name, feed in given.items():
        feeds[name] = feeds.get(name, feed).model_copy(update=feed.model_dump(exclude_unset=True))
    return job.model_copy(update={"inputs": feeds})


def read_io_file(path: Path) -> IoFile:
    if os.path.isfile(path) and not is_io_file(path):  # noqa: PTH113  (never raises)
        raise InputError(
            "this IO file was not made by NPU Studio. Those of TI's importer cannot be read: "
            "run the import config here, and it writes one of its own beside this",
            path,
        )
    return read_versioned_json(path, IoFile, "IO file", IO_VERSION)
