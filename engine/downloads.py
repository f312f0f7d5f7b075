"""Models too large to ship with a project, fetched from Hugging Face when the user asks.

A project's download.toml names the weights and an ONNX graph, in text, that takes them as inputs.
"""

import hashlib
import os
from pathlib import Path
from typing import Annotated

import msgspec

from engine.config.toml_reading import check_version, read_toml
from engine.errors import InputError
from engine.events import announce, log
from engine.files import MAX_FILE_BYTES, read_text, write_atomically

DOWNLOAD_FILE = "download.toml"
VERSION = 1
HUB = "https://huggingface.co"
TIMEOUT_SECONDS = 60
CHUNK_BYTES = 2**20

# A project from elsewhere must not reach outside its folder, or to another host.
FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w. -]*\Z")]
Repository = Annotated[str, msgspec.Meta(pattern=r"(?a)^\w[\w.-]*/\w[\w.-]*\Z")]


class Download(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    repository: Repository
    size: Annotated[int, msgspec.Meta(gt=0, le=MAX_FILE_BYTES)]  # in bytes
    sha256: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-fA-F]{64}\Z")]
    graph: FileName
    model: FileName
    version: int = 1

    @property
    def source(self) -> str:
        """The address of the weights. HF_ENDPOINT is Hugging Face's own setting for a mirror."""
        hub = os.environ.get("HF_ENDPOINT") or HUB
        return f"{hub.rstrip('/')}/{self.repository}/resolve/main/model.safetensors"


def missing_download(project_folder: Path) -> Download | None:
    """What the project needs before it can run, if anything. This contacts nobody."""
    path = project_folder / DOWNLOAD_FILE
    if not os.path.isfile(path):  # noqa: PTH113  (never raises)
        return None
    tables = read_toml(path)
    check_version(tables, "download file", VERSION, path)
    try:
        download = msgspec.convert(tables, Download)
    except msgspec.ValidationError as error:
        raise InputError(str(error), path) from None
    return None if os.path.lexists(project_folder / download.model) else download


def fetch(project_folder: Path) -> None:
    """Download what is missing, and write the model into the project's folder."""
    download = missing_download(project_folder)
    if download is None:
        return
    log.info(
        "Downloading %s (%.0f MB) from %s", download.title, download.size / 1e6, download.source
    )
    weights = _receive(download)
    if hashlib.sha256(weights).hexdigest() != download.sha256.lower():
        raise InputError(
            f"what came from {download.source} does not have the expected SHA-256: "
            "the download was cut short, or the file has changed",
            project_folder / DOWNLOAD_FILE,
        )
    model = project_folder / download.model
    write_atomically(model, _fill_graph(project_folder / download.graph, weights))
    log.info("Wrote %s", model)


def _receive(download: Download) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    stage, data = f"Downloading {download.title}", bytearray()
    announce(stage, 0, download.size)
    try:
        with urlopen(download.source, timeout=TIMEOUT_SECONDS) as response:
            while chunk := response.read(min(CHUNK_BYTES, download.size - len(data))):
                data += chunk
                announce(stage, len(data), download.size)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"cannot download {download.source}: {getattr(error, 'reason', error)}. "
            "Check the network connection, or set HF_ENDPOINT to a Hugging Face mirror"
        ) from None
    return bytes(data)


def _fill_graph(graph_file: Path, weights: bytes) -> bytes:
    """Make a constant of each of the graph's inputs that the weights name."""
    import onnx
    import safetensors.numpy

    try:
        model = onnx.parser.parse_model(read_text(graph_file))
        arrays = safetensors.numpy.load(weights)
    except onnx.parser.ParseError as error:
        raise InputError(f"this is not ONNX in text form: {error}", graph_file) from None
    except safetensors.SafetensorError as error:
        raise InputError(f"the download is not a safetensors file: {error}") from None
    for value in [value for value in model.graph.input if value.name in arrays]:
        array = arrays[value.name]
        shape = tuple(dim.dim_value for dim in value.type.tensor_type.shape.dim)
        if array.shape != shape:
            message = f"'{value.name}' is {shape} here, but {array.shape} in the download"
            raise InputError(message, graph_file)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
        model.graph.input.remove(value)
    return model.SerializeToString()
