"""Paths as people type them: on another system, in another letter case, or for another computer."""

import os
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine.errors import InputError

MAX_PATH_LENGTH = 4096
_LONGEST_TAIL = 32


def typed_path(text: str) -> Path:
    return Path(text.strip('"').replace("\\", "/"))  # Windows' "Copy as path" adds the quotes


def is_absolute(typed: Path) -> bool:
    """On any system, and not just on this one."""
    return bool(re.match(r"/|[A-Za-z]:", typed.as_posix()))


def relative(path: Path | str, start: Path | str) -> str:
    """With forward slashes. A path on another drive stays absolute."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return Path(path).as_posix()


def tails(parts: Sequence[str]) -> Iterator[Sequence[str]]:
    """The ends of a path by which its file may be found after a move, the longest first."""
    starts = range(max(1, len(parts) - _LONGEST_TAIL), len(parts))
    return (parts[start:] for start in starts if ".." not in parts[start:])


def encoding_hint(*typed: str) -> str:
    """To append to a message about names that were not found.

    A few Chinese characters in GBK can be valid UTF-8 too, and nothing tells the two apart.
    """
    if all(name.isascii() for name in typed):
        return ""
    if sys.getfilesystemencoding() == "ascii":
        return ". Python takes this system's file names to be ASCII: set PYTHONUTF8=1"
    return (
        ". If these are not the characters that you typed, the file that names them was saved "
        "in another encoding, such as GBK: save it as UTF-8"
    )


def not_found(path: Path, what: str = "file") -> InputError:
    absent = (part.name for part in (path, *path.parents) if not os.path.lexists(part))
    return InputError(f"no such {what}{encoding_hint(*absent)}", path)


def require_decoded(path: Path) -> None:
    """Linux allows any bytes in a name, and no report or window can show those that are no text."""
    if re.search("[\ud800-\udfff]", str(path)):
        raise InputError(
            f"this name is not in {sys.getfilesystemencoding().upper()}, as after unpacking an "
            "archive whose names are in GBK: rename it",
            os.fsencode(path).decode(errors="backslashreplace"),
        )


class AnyCase:
    """Finds paths as Windows and macOS do. It lists a folder once, so keep it for one search."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, path: Path) -> Path | None:
        """An absolute path as it is on the disk, if just one file answers to it."""
        path = Path(os.path.normpath(path))
        if os.path.exists(path):  # noqa: PTH110  (never raises)
            return path
        found = Path(path.anchor)
        for part in path.parts[1:]:
            if not os.path.exists(found / part):  # noqa: PTH110
                names = self._listing(found).get(_folded(part), [])
                if len(names) != 1:
                    return None
                part = names[0]
            found /= part
        return found if os.path.exists(found) else None  # noqa: PTH110

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            names = self._listings[folder] = defaultdict(list)
            try:
                for path in folder.iterdir():
                    names[_folded(path.name)].append(path.name)
            except OSError:
                names.clear()
        return self._listings[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS stores accents apart
