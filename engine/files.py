"""Reading users' files with clear errors, and writing without ever losing the old file."""

import codecs
import os
import re
import stat
import time
import tomllib
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from engine.errors import InputError
from engine.paths import not_found

MAX_FILE_BYTES = 2**31 - 1  # protobuf's own limit
MAX_TEXT_BYTES = 64 * 2**20
MAX_TOML_BYTES = 256 * 2**10
MAX_TOML_DEPTH = 32

_DRAFT = ".npu-studio-{}.part"
_WRITE_ATTEMPTS = 20
_RETRY_SECONDS = 0.05
_LOCK_SECONDS = 30
# The cost of a dotted key grows with the square of its parts, in both TOML parsers.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){{{MAX_TOML_DEPTH}}}"""
)


class Text(NamedTuple):
    """A text file's content with its line ends as they were, and how to store it again."""

    content: str
    encoding: str = "utf_8"
    bom: bool = False

    def encode(self) -> bytes:
        return (("\ufeff" if self.bom else "") + self.content).encode(self.encoding)


class ChangedOnDisk(InputError):
    """Saving would undo what another window or program has saved since the file was read."""


def newer_version(
    what: str, version: int, known: int, path: Path, line: int | None = None
) -> InputError:
    return InputError(
        f"this {what} has version {version}, so a newer NPU Studio wrote it. This one reads up to "
        f"version {known}: update NPU Studio to open it",
        path,
        line,
    )


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError("this is a folder, and a file is needed", path)
        if not stat.S_ISREG(status.st_mode):
            raise InputError("this is a device or a pipe, and a file is needed", path)
        if status.st_size > limit:
            raise InputError(f"the file is larger than the limit of {limit:,} bytes", path)
        return path.read_bytes()
    except (FileNotFoundError, ValueError):  # the latter for a name that no file can have
        raise not_found(path) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None


def read_typed_file(path: Path, limit: int = MAX_TEXT_BYTES) -> Text:
    """Read a file that a person typed, in the encodings that editors on Windows save."""
    data = read_bytes(path, limit)
    readings = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "gb18030", "utf_16"],
        threshold=float("inf"),
        preemptive_behaviour=False,
    )
    # Much UTF-8 is also valid GBK, and the reverse is rare.
    match = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise InputError("this is not a text file in UTF-8, GBK or UTF-16: save it as UTF-8", path)
    if match.encoding == "utf_16":  # which Python would write in this computer's byte order
        order = "be" if data.startswith(codecs.BOM_UTF16_BE) else "le"
        return Text(str(match), f"utf_16_{order}", bom=True)
    return Text(str(match), match.encoding, match.bom)


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """The file's text, with every line ending in a plain newline."""
    return read_typed_file(path, limit).content.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path, MAX_TOML_BYTES), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"a key has more than {MAX_TOML_DEPTH} parts", path, line)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("not valid TOML: it is nested too deeply", path) from None
    except ValueError as error:
        raise _toml_error(str(error), text, path) from None


def _toml_error(said: str, text: str, path: Path) -> InputError:
    place = re.search(r" \(at line (\d+), column (\d+)\)\Z", said)
    if place is None:
        return InputError(f"not valid TOML: {said}", path)
    reason, number = said[: place.start()], int(place[1])
    line = text.split("\n")[number - 1]
    if not (character := line[int(place[2]) - 1 :][:1]).isascii():
        name = unicodedata.name(character, ascii(character)).lower()
        reason += f". A {name} stands there, and outside quotes only ASCII can"
    elif "\\" in line:
        reason += ". Write paths with / or between single quotes"
    return InputError(f"not valid TOML: {reason}", path, number)


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file in one step, making its folder if need be."""
    try:
        if path.is_dir():
            raise InputError("cannot be written: this is a folder", path)
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_drafts(path.parent, os.getpid())
        for _ in range(_WRITE_ATTEMPTS - 1):
            if _replace(path, data, may_retry=True):
                return
            time.sleep(_RETRY_SECONDS)
        _replace(path, data, may_retry=False)
    except (FileExistsError, NotADirectoryError):
        raise InputError("cannot be written: a file stands in place of its folder", path) from None
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None
    except ValueError:
        raise InputError("cannot be written: no file can have this name", path) from None


def _replace(path: Path, data: bytes, may_retry: bool) -> bool:
    draft = path.parent / _DRAFT.format(uuid.uuid4().hex)
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(OSError):  # there may be no old file, and not every disk has modes
            draft.chmod(stat.S_IMODE(path.stat().st_mode) | stat.S_IWUSR)
        try:
            draft.replace(path)
        except (FileNotFoundError, PermissionError):
            # Another process took the draft for an abandoned one. Or, on Windows, one has the
            # file open, as a virus scanner does for a moment.
            if may_retry:
                return False
            raise
    finally:
        with suppress(OSError):
            draft.unlink()
    return True


@lru_cache(maxsize=256)
def _remove_drafts(folder: Path, process: int) -> None:
    """What killed writers left, once in each process. A live writer just writes its draft again."""
    for draft in folder.glob(_DRAFT.format("*")):
        with suppress(OSError):
            draft.unlink()


def save_edit(path: Path, before: Text, content: str) -> Text:
    """Save new content in the file's own encoding, unless it no longer holds `before`."""
    edited = before._replace(content=content)
    try:
        data = edited.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object[error.start]!r} cannot be saved as text", path) from None
    file = Path(os.path.realpath(path))  # so that a link stays a link
    with one_at_a_time():
        if os.path.lexists(file):
            if content in (before.content, on_disk := read_typed_file(path).content):
                return edited
            if on_disk != before.content:
                raise ChangedOnDisk(
                    "another program has changed this file since it was opened, so it is not "
                    "saved over: open it again, and repeat the change",
                    path,
                )
            if not os.access(file, os.W_OK):
                raise InputError("cannot be written: the file is read-only", path)
        write_atomically(file, data)
    return edited


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """For a look at the disk and the write that depends on it, among this user's processes.

    The system frees the lock of a process that dies. It lies in the cache folder, so that projects
    gain no file, and a user who has no such folder goes on without it.
    """
    import filelock  # loads slowly, and most commands never save
    import platformdirs

    lock = platformdirs.user_cache_path("npu-studio", appauthor=False) / "saving.lock"
    with ExitStack() as held:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(filelock.FileLock(lock, timeout=_LOCK_SECONDS))
        except filelock.Timeout:
            raise InputError("another NPU Studio is still saving: try again", lock) from None
        except OSError:
            pass
        yield
