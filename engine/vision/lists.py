"""Which files a folder or a list file names, and the names of classes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from engine.config.feed import PICTURE_SUFFIXES, TENSOR_SUFFIXES
from engine.errors import InputError
from engine.events import DETAILS, log
from engine.files import numbered_lines
from engine.paths import (
    MAX_PATH_LENGTH,
    AnyCase,
    encoding_hint,
    is_absolute,
    not_found,
    require_decoded,
    tails,
)

_MISSING_SHOWN = 20
_MISSING_COUNTED = 200
_EMPTY_CELLS = ",; \t"  # which a spreadsheet leaves at the end of a row
_PATH_AND_LABEL = re.compile(r'(.*[^\s,;])[\s,;]++"?([0-9]{1,9})(?:\.0*)?"?')


class SampleFile(NamedTuple):
    name: str
    path: Path
    label: int | None = None


def sample_files(source: Path, file_format: str, root: Path | None) -> list[SampleFile]:
    """The files of a folder or a list file, or else the one file itself.

    A list's paths are looked for from `root` first.
    """
    try:
        if source.is_dir():
            return _search_folder(source)
        if not source.exists():
            raise not_found(source, "file or folder")
        if not source.is_file():
            raise InputError("this is a device or a pipe, and a file is needed", source)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", source) from None
    is_sample = source.suffix.lower() in PICTURE_SUFFIXES + TENSOR_SUFFIXES
    if file_format == "list" and is_sample:
        raise InputError("the settings call for a list of files, and this is a sample", source)
    if is_sample or file_format in ("raw", "text"):
        return [SampleFile(source.name, source)]
    return _read_list(source, root)


def read_labels(path: Path) -> list[str]:
    """Class names, one on each line. Empty lines are not counted."""
    labels = [line.strip() for _, line in numbered_lines(path) if line.strip()]
    if not labels:
        raise InputError("this file has no class names: write one on each line", path)
    return labels


def _search_folder(folder: Path) -> list[SampleFile]:
    paths = _samples_among(folder, list(folder.iterdir()))
    paths = paths or _samples_among(folder, list(folder.rglob("*")))
    if not paths:
        suffixes = " ".join(PICTURE_SUFFIXES + TENSOR_SUFFIXES)
        raise InputError(f"this folder is empty of samples: no file ends in {suffixes}", folder)
    for path in paths:
        require_decoded(path)
    files = [SampleFile(path.relative_to(folder).as_posix(), path) for path in paths]
    return sorted(files, key=lambda file: (_natural_order(file.name), file.name))


def _samples_among(folder: Path, paths: list[Path]) -> list[Path]:
    files = [
        path
        for path in paths
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and (path.is_file() or not path.exists())  # a broken link is reported when it is read
    ]
    pictures = [path for path in files if path.suffix.lower() in PICTURE_SUFFIXES]
    tensors = [path for path in files if path.suffix.lower() in TENSOR_SUFFIXES]
    if pictures and tensors:
        log.warning("%s holds pictures and tensor files: only the pictures are used", folder)
    return pictures or tensors


def _natural_order(name: str) -> list[str | int]:
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _read_list(source: Path, first_root: Path | None) -> list[SampleFile]:
    folder = source.absolute().parent
    near = list(dict.fromkeys([first_root or folder, folder]))
    roots = list(dict.fromkeys([*near, Path.cwd(), *folder.parents]))
    files, missing, moved, used, any_case = [], [], [], set(), AnyCase()
    for number, name, label in _entries(source):
        if root := next((root for root in roots if _is_file(root / name)), None):
            files.append(SampleFile(name, root / name, label))
            used.add(root)
        elif path := _find_moved(name, near, roots, any_case):
            files.append(SampleFile(name, path, label))
            moved.append(files[-1])
        else:
            missing.append(f"line {number}: {name[:200]}")
            if len(missing) == _MISSING_COUNTED:
                break
    if missing:
        raise InputError(_describe_missing(missing), source)
    if not files:
        raise InputError("this list is empty: write one sample's path on each line", source)
    if used:
        log.log(DETAILS, "Paths in %s start at %s", source, ", ".join(map(str, sorted(used))))
    if moved:
        message = "%s: %d paths were found by their ends, or in another letter case: %s is %s"
        log.info(message, source.name, len(moved), moved[0].name, moved[0].path)
    return files


def _entries(source: Path) -> Iterator[tuple[int, str, int | None]]:
    """Each line's number, path and class."""
    for number, typed in numbered_lines(source):
        line, label = typed.strip().rstrip(_EMPTY_CELLS), None
        if not line or line.startswith("#"):
            continue
        if len(line) > MAX_PATH_LENGTH:
            raise InputError("this line is too long to be a sample's path", source, number)
        if match := _PATH_AND_LABEL.fullmatch(line):
            line, label = match[1], int(match[2])
        yield number, line.strip('"').replace("\\", "/"), label


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (Path.is_file raises on a line too long for a path)


def _find_moved(name: str, near: list[Path], roots: list[Path], any_case: AnyCase) -> Path | None:
    """The file that another computer's path means. An absolute path is tried by its ends."""
    if is_absolute(Path(name)):
        paths = (root.joinpath(*tail) for tail in tails(Path(name).parts) for root in near)
    else:
        paths = (root / name for root in roots)
    found = (any_case.find(path.absolute()) for path in paths)
    return next((path for path in found if path and _is_file(path)), None)


def _describe_missing(missing: list[str]) -> str:
    lines = missing[:_MISSING_SHOWN]
    if len(missing) > len(lines):
        lines.append(f"and {len(missing) - len(lines)} more")
    count = "1 listed file is" if len(missing) == 1 else f"{len(missing)} listed files are"
    heading = (
        f"{'at least ' * (len(missing) == _MISSING_COUNTED)}{count} not in the list's folder, the "
        "current folder or the list's parent folders. Each line is PATH or PATH CLASS_NUMBER"
        f"{encoding_hint(*missing)}."
    )
    return "\n  ".join([heading, *lines])
