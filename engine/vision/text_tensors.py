"""NNIE's feature-map files: one tensor on each line, read a line at a time."""

import codecs
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from engine.errors import InputError
from engine.files import MAX_LINES
from engine.graph.values import Shape
from engine.vision.arrays import reading

_MOST_BYTES_PER_NUMBER = 64
_BYTE_ORDER_MARK = codecs.BOM_UTF8.decode("latin_1")


class TextArray:
    """Numbers parted by spaces or commas. Only the place of each line is held."""

    dtype = np.dtype(np.float32)

    def __init__(self, path: Path, item: Shape) -> None:
        self._path = path
        self._longest = 4096 + _MOST_BYTES_PER_NUMBER * math.prod(item)
        with reading(path), self._open() as stream:
            self._lines = list(self._find_lines(stream))
        if not self._lines:
            raise InputError("this file is empty: write one tensor's numbers on each line", path)
        self.shape: Shape = (len(self._lines), *item)

    def read(self, index: int, piece: Shape) -> np.ndarray:
        number, start = self._lines[index]
        with reading(self._path), self._open() as stream:
            stream.seek(start)
            words = _words(stream.readline(self._longest))
        try:
            values = np.array(words, np.float32)
        except ValueError as error:
            cause = str(error)[:200] if all(map(str.isascii, words)) else "this one holds text"
            reason = f"each line must hold one tensor's numbers, and {cause}"
            raise InputError(reason, self._path, number) from None
        if values.size != math.prod(piece):
            reason = f"this line has {values.size:,} numbers, and the input takes"
            raise InputError(f"{reason} {math.prod(piece):,}", self._path, number)
        return values.reshape(piece)

    def _open(self) -> TextIO:
        # In Latin-1 each character is one byte, so lengths add up to places in the file.
        return self._path.open(encoding="latin_1", newline="")

    def _find_lines(self, stream: TextIO) -> Iterator[tuple[int, int]]:
        start = 0
        for number, line in enumerate(iter(lambda: stream.readline(self._longest), ""), 1):
            if number > MAX_LINES:
                raise InputError(f"the file is over the limit of {MAX_LINES:,} lines", self._path)
            if "\0" in line:
                raise InputError("this is not plain text: save the numbers as UTF-8", self._path)
            if len(line) == self._longest:
                raise InputError("this line is too long to be one tensor", self._path, number)
            if line.removeprefix(_BYTE_ORDER_MARK).lstrip(" \t,\r\n")[:1] not in ("", "#"):
                yield number, start
            start += len(line)


def _words(line: str) -> list[str]:
    return line.removeprefix(_BYTE_ORDER_MARK).replace(",", " ").split()
