"""Reading users' files with clear errors, and writing without ever losing the old file."""

import os
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import charset_normalizer
import msgspec

from engine.errors import InputError
from engine.paths import not_found

MAX_FILE_BYTES = 2**31 - 1  # protobuf's own limit
MAX_TEXT_BYTES = 64 * 2**20
MAX_JSON_BYTES = 256 * 2**20
MAX_LINES = 2_000_000  # ImageNet's training list has 1.3 million

Form = TypeVar("Form")

_DRAFT = ".npu-studio-{}.part"
_WRITE_ATTEMPTS = 20
_RETRY_SECONDS = 0.05
_LOCK_SECONDS = 30


class Text(NamedTuple):
    """A text file's content with its line ends as they were, and how to store it again."""

    content: str
    encoding: str = "utf_8"
    bom: bool = False

    def encode(self) -> bytes:
        adds_mark = self.bom and self.encoding != "utf_16"  # whose codec writes its own
        return ("\ufeff" * adds_mark + self.content).encode(self.encoding)


class ChangedOnDisk(InputError):
    """Saving would undo what another window or program has saved since the file was read."""


class _Versioned(msgspec.Struct):
    version: int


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
    readings = charset_normalizer.from_bytes(
        read_bytes(path, limit),
        cp_isolation=["utf_8", "gb18030", "utf_16"],
        threshold=float("inf"),
        preemptive_behaviour=False,
    )
    # Not `best()`, which takes short UTF-8 with accents for GBK.
    match = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise InputError("this is not a text file in UTF-8, GBK or UTF-16: save it as UTF-8", path)
    return Text(str(match), match.encoding, match.bom)


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """The file's text, with every line ending in a plain newline."""
    return read_typed_file(path, limit).content.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(path: Path, limit: int = MAX_TEXT_BYTES) -> Iterator[tuple[int, str]]:
    text = read_text(path, limit)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"the file has more than the limit of {MAX_LINES:,} lines", path)
    return enumerate(text.split("\n"), 1)


def read_versioned_json(path: Path, form: type[Form], what: str, known: int) -> Form:
    """A file that NPU Studio wrote, whose `version` says which keys it has."""
    data = read_bytes(path, MAX_JSON_BYTES)
    try:
        if (version := msgspec.json.decode(data, type=_Versioned).version) > known:
            raise newer_version(what, version, known, path)
        return msgspec.json.decode(data, type=form)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"the {what} is damaged: {error}", path) from None


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file in one step, making its folder if need be."""
    try:
        if path.is_dir():
            raise InputError("cannot be written: this is a folder", path)
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_drafts(path.parent)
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
def _remove_drafts(folder: Path) -> None:
    """What killed writers left, once in each process. A live writer just writes its draft again."""
    for draft in folder.glob(_DRAFT.format("*")):
        with suppress(OSError):
            draft.unlink()


def save_edit(path: Path, before: Text, content: str, limit: int = MAX_TEXT_BYTES) -> Text:
    """Save new content in the file's own encoding, unless it no longer holds `before`."""
    edited = before._replace(content=content)
    try:
        data = edited.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object[error.start]!r} cannot be saved as text", path) from None
    if len(data) > limit:
        raise InputError(f"not saved, as it would be over the limit of {limit:,} bytes", path)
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
