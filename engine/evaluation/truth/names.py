"""Samples and classes, as other people's files name them."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine.config.feed import PICTURE_SUFFIXES, TENSOR_SUFFIXES
from engine.errors import InputError
from engine.files import numbered_lines
from engine.vision import Item

_SUFFIX = "|".join(map(re.escape, PICTURE_SUFFIXES + TENSOR_SUFFIXES))
_AT_END = re.compile(f"({_SUFFIX})$")
_FILE_THEN_SPACE = re.compile(rf'("[^"]*"|[^\t,;"]+?(?:{_SUFFIX})) +(?![ \t,;])', re.IGNORECASE)
_LONGEST_LINE = 4096
MAX_CELLS = 6_000_000

# PASCAL VOC's names for COCO's classes.
_SAME_CLASS = {
    "aeroplane": "airplane",
    "motorbike": "motorcycle",
    "sofa": "couch",
    "tvmonitor": "tv",
}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()  # macOS stores accents apart


def class_key(name: str) -> str:
    key = re.sub(r"[\s_-]+", "", _folded(name))
    return _SAME_CLASS.get(key, key)


def _parts(name: str) -> tuple[str, ...]:
    path = _AT_END.sub("", _folded(name).replace("\\", "/"))
    return tuple(part for part in path.split("/") if part not in ("", "."))


class SampleFinder:
    """Two names match if one path ends in the other. Suffixes and letter case do not count."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items
        self._by_name: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._by_end: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for number, item in enumerate(items):
            parts = _parts(item.name)
            self._by_name[parts].append(number)
            for start in range(len(parts)):
                self._by_end[parts[start:]].append(number)
        self._depth = max(map(len, self._by_name), default=0)

    def find(self, name: str, file: Path, line: int | None = None) -> list[int]:
        """The places of that sample: none, or several if a list repeats it."""
        parts = _parts(name)
        ends = (self._by_name.get(parts[-length:]) for length in range(self._depth, 0, -1))
        found = self._by_name.get(parts) or self._by_end.get(parts) or next(filter(None, ends), [])
        if len({self._items[number].name for number in found}) > 1:
            found = [n for n in found if self._items[n].name.endswith(name)] or found
        names = list(dict.fromkeys(self._items[number].name for number in found))
        if len(names) > 1:
            raise InputError(f"'{name}' may be {names[0]} or {names[1]}: say which", file, line)
        return found


def table_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and its cells, parted by tabs, semicolons, commas or spaces."""
    count = 0
    for number, line in numbered_lines(path):
        if len(line) > _LONGEST_LINE:
            raise InputError("this line is too long for a table of samples", path, number)
        cells = [cell for text in _cells(line.strip()) if (cell := text.strip().strip('"'))]
        if (count := count + len(cells)) > MAX_CELLS:
            raise InputError(f"the table has more than the limit of {MAX_CELLS:,} cells", path)
        if cells and not cells[0].startswith("#"):
            yield number, cells


def _cells(line: str) -> list[str]:
    files = []
    while match := _FILE_THEN_SPACE.match(line):  # a file's name may hold spaces itself
        files.append(match[1])
        line = line[match.end() :]
    if files:
        return [*files, line]
    if delimiter := re.match(r'(?:"[^"]*")?[^\t;,]*([\t;,])', line):
        return next(csv.reader([line], delimiter=delimiter[1], skipinitialspace=True))
    return line.split()


def whole_number(text: str) -> int | None:
    """Spreadsheets may write 3 as 3.0, and NumPy writes 3.000000000000000000e+00."""
    is_number = re.fullmatch(r"-?[0-9]{1,9}(\.0*)?|-?[0-9]\.[0-9]+[eE]\+0[0-8]", text)
    return int(float(text)) if is_number and float(text).is_integer() else None


def folder_of(item: Item) -> str | None:
    """The name of the folder that holds a sample, where the sample's name says it."""
    *folders, _ = item.name.split("/")
    return folders[-1] if folders else None
