"""Reading users' files with clear errors, and writing without ever losing the old file."""

import os
import uuid
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from engine.errors import InputError

MAX_FILE_BYTES = 2**31 - 1  # protobuf's own limit
MAX_TEXT_BYTES = 64 * 2**20


class Text(NamedTuple):
    """A text file's content with its line ends as they were, and how to store it again."""

    content: str
    encoding: str = "utf_8"
    bom: bool = False

    def encode(self) -> bytes:
        return (("\ufeff" if self.bom else "") + self.content).encode(self.encoding)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.is_dir():
            raise InputError("this is a folder, and a file is needed", path)
        if path.stat().st_size > limit:
            raise InputError(f"the file is larger than the limit of {limit:,} bytes", path)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError("no such file", path) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None


def read_typed_file(path: Path) -> Text:
    """Read a file that a person typed, in the encodings that editors on Windows save."""
    readings = charset_normalizer.from_bytes(
        read_bytes(path, MAX_TEXT_BYTES),
        cp_isolation=["utf_8", "gb18030", "utf_16"],
        threshold=float("inf"),
        preemptive_behaviour=False,
    )
    # Much UTF-8 is also valid GBK, and the reverse is rare.
    match = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise InputError("this is not a text file in UTF-8, GBK or UTF-16", path)
    # Python's utf_16 codec writes a mark of its own.
    return Text(str(match), match.encoding, match.bom and match.encoding != "utf_16")


def read_text(path: Path) -> str:
    """The file's text, with every line ending in a plain newline."""
    return read_typed_file(path).content.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file in one step, making its folder if need be."""
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        if path.is_dir():
            raise InputError("cannot be written: this is a folder", path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError("cannot be written: a file stands in place of its folder", path) from None
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None
