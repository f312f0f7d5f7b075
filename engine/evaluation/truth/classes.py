"""Each sample's class: from its list or array, from a table, or from the name of its folder."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from engine.errors import InputError
from engine.evaluation.truth.names import (
    SampleFinder,
    class_key,
    folder_of,
    table_rows,
    whole_number,
)
from engine.events import counted, log
from engine.paths import encoding_hint
from engine.vision import Item

Truth = list[int | None]
Rows = list[tuple[int, list[str]]]  # each line's number and cells

_SAMPLE_HEADINGS = ("sample", "file", "filename", "filepath", "path", "image", "imagename")
_CLASS_HEADINGS = ("class", "classid", "classname", "label", "category", "target")
_TWO_COLUMNS = "each line must have two columns, SAMPLE CLASS, or the headings file and class"


def expected_classes(
    items: Sequence[Item], table: Path | None, labels: Sequence[str], count: int, may_shift: bool
) -> Truth:
    """For each sample, the one of the model's `count` classes that is right, if that is known."""
    names = _class_names(labels)
    if table is not None:
        stated, by_name = _from_table(table, items, names)
    elif any(item.label is not None for item in items):
        stated, by_name = [item.label for item in items], False
    else:
        stated, by_name = _from_folders(items, names, count)
    present = {number for number in stated if number is not None}
    if offset := _offset(present, count, labels) if present and may_shift and not by_name else 0:
        log.info("The model's classes are taken as the ground truth's %+d", offset)
    for item, number in zip(items, stated, strict=True):
        if number is not None and not 0 <= number + offset < count:
            raise InputError(
                f"sample {item.name} has class {number}, and the model's classes run from "
                f"{-offset} to {count - 1 - offset}",
                table,
            )
    return [None if number is None else number + offset for number in stated]


def _offset(present: set[int], count: int, labels: Sequence[str]) -> int:
    if min(present) >= 1 and max(present) == count:  # counted from 1
        return -1
    has_background = count == 1001 or [*map(class_key, labels[:1])] == ["background"]
    return int(has_background and count - 1 not in present)


def _class_names(labels: Sequence[str]) -> dict[str, int]:
    """`n01440764 tench, Tinca tinca` also goes by its id and first name, if they are its own."""
    short = []
    for number, label in enumerate(labels):
        first, _, rest = label.partition(" ")
        forms = (first, rest, rest.split(",")[0]) if any(map(str.isdigit, first)) else ()
        short += [(key, number) for key in {class_key(f) for f in (*forms, label.split(",")[0])}]
    whole = [(class_key(label), number) for number, label in enumerate(labels)]
    return _unambiguous(short) | _unambiguous(whole)


def _unambiguous(pairs: list[tuple[str, int]]) -> dict[str, int]:
    uses = Counter(key for key, _ in pairs)
    return {key: number for key, number in pairs if key and uses[key] == 1}


def _from_folders(items: Sequence[Item], names: dict[str, int], count: int) -> tuple[Truth, bool]:
    folders = [folder_of(item) for item in items]
    distinct = sorted({folder for folder in folders if folder is not None})
    numbers: dict[str | None, int | None]
    if by_name := all(class_key(folder) in names for folder in distinct):
        numbers = {folder: names[class_key(folder)] for folder in distinct}
    elif all(whole_number(folder) is not None for folder in distinct):
        numbers = {folder: whole_number(folder) for folder in distinct}
    elif not names and len(distinct) == (1000 if count == 1001 else count):
        log.info("The folders are taken as the classes, in alphabetical order")
        numbers = {folder: number for number, folder in enumerate(distinct)}
    else:
        numbers = {}
        if len(distinct) > 1:
            odd = next(folder for folder in distinct if class_key(folder) not in names)
            log.warning("The folders are not taken as classes: labels does not name '%s'", odd)
    return [numbers.get(folder) for folder in folders], by_name


def _from_table(path: Path, items: Sequence[Item], names: dict[str, int]) -> tuple[Truth, bool]:
    rows = list(table_rows(path))
    if rows and all(len(cells) == 1 for _, cells in rows):
        cells_of = _in_order(path, rows, items)
    else:
        cells_of = _by_sample(path, _headed_columns(path, rows), items)
    by_name = any(whole_number(text) is None for _, text in cells_of.values())
    stated: Truth = [None] * len(items)
    for place, (line, text) in cells_of.items():
        stated[place] = names.get(class_key(text)) if by_name else whole_number(text)
        if stated[place] is None and whole_number(text) is None:
            raise InputError(f"'{text}' is neither a number nor one of the labels", path, line)
    if mixed := [cell for place, cell in cells_of.items() if stated[place] is None]:
        raise InputError("this class is a number, and others are names", path, mixed[0][0])
    return stated, by_name


def _in_order(path: Path, rows: Rows, items: Sequence[Item]) -> dict[int, tuple[int, str]]:
    if len(rows) == len(items) + 1 and whole_number(rows[0][1][0]) is None:  # a heading
        rows = rows[1:]
    if len(rows) != len(items):
        raise InputError(
            f"there are {len(rows)} classes for {len(items)} samples: write one for each in "
            "their order, or SAMPLE CLASS on each line",
            path,
        )
    return {place: (line, cells[0]) for place, (line, cells) in enumerate(rows)}


def _headed_columns(path: Path, rows: Rows) -> Rows:
    """The sample's and the class's cells alone, if the first line says which they are."""
    heading = [class_key(cell) for cell in rows[0][1]] if len(rows) > 1 else []
    # From the end, since a data frame's first column has no heading.
    columns = [
        [place - len(heading) for place, word in enumerate(heading) if word in known]
        for known in (_SAMPLE_HEADINGS, _CLASS_HEADINGS)
    ]
    if any(len(found) != 1 for found in columns):
        return rows
    width = max(len(heading), len(rows[1][1]))
    chosen: Rows = []
    for line, cells in rows:
        if len(cells) == width or not chosen:
            chosen.append((line, [cells[place] for (place,) in columns]))
        elif len(heading) == width == 2:  # such as a sum below the table
            chosen.append((line, cells))
        else:
            raise InputError(f"{len(cells)} of this line's {width} cells are filled", path, line)
    return chosen


def _by_sample(path: Path, rows: Rows, items: Sequence[Item]) -> dict[int, tuple[int, str]]:
    """Headings, and rows about samples that are not in the set, are passed over."""
    finder = SampleFinder(items)
    found: dict[int, tuple[int, str]] = {}
    unused = []
    for line, (name, *rest) in rows:
        places = finder.find(name, path, line)
        if not places and line > rows[0][0]:
            unused.append((line, name))
        for place in places:
            if len(rest) != 1:
                raise InputError(_TWO_COLUMNS, path, line)
            first_line, text = found.setdefault(place, (line, rest[0]))
            if text != rest[0]:
                raise InputError(f"line {first_line} gives {name} another class", path, line)
    if not found:
        raise InputError(
            f"no line starts with a test sample such as {items[0].name}: write SAMPLE CLASS", path
        )
    if unused and len(found) < len(items):
        (line, name), lacking = unused[0], counted(len(items) - len(found), "sample")
        message = "%s gives no class to %s, and its line %d names none of them: %s%s"
        log.warning(message, path.name, lacking, line, name, encoding_hint(name))
    return found
