"""Files that travel with a task, to a worker that cannot see the user's disk."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import InputError

MOST_BYTES = 2**31


def _place_of(path: Path) -> str:
    """Where a file lies in a parcel. Neighbours stay neighbours, since files name each other."""
    anchor, *parts = Path(os.path.abspath(path)).parts  # noqa: PTH100  (links stay as they are)
    return "/".join([re.sub(r"\W", "_", anchor), *parts])


class Parcel:
    """It holds no `Path`, so that it can go from one operating system to another."""

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}
        self._origins: dict[str, str] = {}
        self._size = 0

    def __len__(self) -> int:
        return len(self._origins)

    def add(self, path: Path, content: bytes | None, place: str | None = None) -> str:
        """Gives the file's place. With no content, the file is missing there as it is here."""
        place = place or _place_of(path)
        self._origins[place] = str(path)
        if content is not None:
            self._size += len(content) - len(self._contents.get(place, b""))
            self._contents[place] = content
        if self._size > MOST_BYTES:
            raise InputError(
                f"a task's files are limited to {MOST_BYTES:,} bytes: set calibration_count", path
            )
        return place

    @contextmanager
    def unpacked(self) -> Iterator[Path]:
        """A temporary folder with every file at its place. Errors name the original files."""
        if not self._origins:  # no folder is left behind if the process is killed
            yield Path()
            return
        with tempfile.TemporaryDirectory(prefix="npu-studio-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            for place, content in self._contents.items():
                path = folder / place
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            try:
                yield folder
            except InputError as error:
                message = self.restored(error.message, folder)
                file = None if error.file is None else self.restored(str(error.file), folder)
                raise InputError(message, file, error.line, error.layer) from None

    def restored(self, text: str, folder: Path) -> str:
        """The text with the original paths, in place of those in the folder."""
        for place in sorted(self._origins, key=len, reverse=True):
            text = text.replace(str(folder / place), self._origins[place])
        return text
