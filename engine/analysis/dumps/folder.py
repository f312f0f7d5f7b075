"""The dumps in a folder: what each file's name says, and the numbers in it."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from engine.errors import InputError
from engine.files import read_bytes, read_text
from engine.graph.values import Shape
from engine.vision.arrays import reading

MOST_FILES = 20_000
Content = Literal["fixed_hex", "code_hex", "text", "float32", "bytes", "npy"]

_CONTENT_BY_SUFFIX: dict[str, Content] = {
    ".hex": "fixed_hex", ".float": "text", ".txt": "text", ".csv": "text", ".npy": "npy",
    ".y": "bytes", ".bin": "bytes", ".raw": "bytes", ".dat": "bytes",
}  # fmt: skip
_NOT_A_DUMP = re.compile(
    r".*(_(weight|bias)(-anti)?\.(hex|float)|layer_info\.txt|_netlog\.txt|_paramdebug\.csv)", re.I
)
_NNIE_NODE = re.compile(r"seg(\d+)_layer(\d+)_output(\d+)_\w+\.linear\.(hex|float)", re.I)
_NNIE_LAYER = re.compile(
    r"(.+)_(input|output)(\d+)((?:_\d+)*)_(quant|anti_quant|caffe|inst|func)"
    r"(?:\.(linear|nonlinear))?\.(?:hex|float)",
    re.I,
)
# From the right, since prefixes vary: id, then batch, DIM1, DIM2 and channels, or two, or none.
_TIDL_TRACES = [
    re.compile(rf"(.*?){fields}_(\d+)x(\d+)(\.y|_float\.bin)", re.I)
    for fields in (r"(\d{4})((?:_\d{4,}){4})", r"(\d{4})((?:_\d{4,}){2})", r"(\d+)()")
]
_CHUNK_CHARACTERS = 2**22


@dataclass(frozen=True)
class Dump:
    file: str  # from the folder
    path: Path
    content: Content
    name: str | None = None  # of a layer or a tensor
    is_named_by_tool: bool = False  # so a name that the network lacks means another layer
    side: Literal["input", "output"] = "output"
    slot: int = 0  # which of the layer's inputs or outputs
    shape: Shape | None = None
    plane: Shape | None = None  # a trace's height and width; its planes may have borders
    series: str = ""  # files that are numbered together
    number: tuple[int, ...] | None = None
    is_float_model: bool = False
    twin: "Dump | None" = None  # the same tensor as codes

    def read(self, most_bytes: int) -> np.ndarray:
        """A video or a firmware image among the dumps is not read."""
        with reading(self.path):
            size = self.path.stat().st_size
        if size > most_bytes:
            raise InputError(f"its {size:,} bytes are too many for any layer", self.path)
        return self.numbers

    @cached_property
    def numbers(self) -> np.ndarray:
        """The file's content. For "bytes", just those: only a layer tells what they mean."""
        numbers = _read(self.path, self.content)
        if numbers.size == 0:
            raise InputError("this file holds no numbers", self.path)
        if self.shape and self.content != "bytes" and numbers.size != math.prod(self.shape):
            raise InputError(
                f"its name says {math.prod(self.shape):,} numbers, and it holds {numbers.size:,}",
                self.path,
            )
        return numbers


def find_dumps(folder: Path) -> tuple[list[Dump], list[str]]:
    """The dumps in the folder, or else in its subfolders, and the names of the other files."""
    if not folder.is_dir():
        raise InputError("this is not a folder: give the folder that holds the dumps", folder)
    for pattern in ("*", "**/*"):
        files = _files(folder, pattern)
        described = {file: _describe(file, folder / file) for file in files}
        if dumps := [dump for dump in described.values() if dump]:
            others = [file for file, dump in described.items() if dump is None]
            return _with_names(_with_twins(dumps), folder), others
    suffixes = " ".join(_CONTENT_BY_SUFFIX)
    raise InputError(f"this folder holds no layer dumps, which end in {suffixes}", folder)


def _files(folder: Path, pattern: str) -> list[str]:
    files = []
    with reading(folder):
        for path in folder.glob(pattern):
            if path.is_file() and not path.name.startswith("."):
                files.append(path.relative_to(folder).as_posix())
            if len(files) > MOST_FILES:
                raise InputError(f"this folder holds over {MOST_FILES:,} files", folder)
    return sorted(files)


def _describe(file: str, path: Path) -> Dump | None:
    content = _CONTENT_BY_SUFFIX.get(path.suffix.lower())
    if content is None or _NOT_A_DUMP.fullmatch(path.name):
        return None
    dump = Dump(file, path, content)
    if match := _NNIE_NODE.fullmatch(path.name):
        return replace(dump, series="seg", number=tuple(map(int, match.groups()[:3])))
    if match := _NNIE_LAYER.fullmatch(path.name):
        return _nnie_layer(dump, match)
    for pattern in _TIDL_TRACES:
        if match := pattern.fullmatch(path.name):
            return _tidl_trace(dump, match)
    series, *digits = re.split(r"(\d{1,9})", path.stem, maxsplit=1)
    return replace(dump, name=path.stem, series=series, number=tuple(map(int, digits[:1])) or None)


def _nnie_layer(dump: Dump, match: re.Match[str]) -> Dump:
    name, side, slot, sizes, origin, scale = match.groups("")
    is_input = side.lower() == "input"
    return replace(
        dump,
        content="code_hex" if scale.lower() == "nonlinear" else dump.content,
        name=name,
        is_named_by_tool=True,
        side="input" if is_input else "output",
        slot=int(slot),
        shape=None if is_input else _sizes(sizes) or None,  # an input's name has the output's
        is_float_model=origin.lower() == "caffe",
    )


def _tidl_trace(dump: Dump, match: re.Match[str]) -> Dump:
    prefix, number, sizes, width, height, ending = match.groups()
    plane = int(height), int(width)
    return replace(
        dump,
        content="bytes" if ending.lower() == ".y" else "float32",
        shape=(*_sizes(sizes), *plane) if sizes else None,
        plane=plane,
        series=prefix,
        number=(int(number),),
    )


def _sizes(text: str) -> Shape:
    return tuple(int(size) for size in text.split("_")[1:])


def _with_twins(dumps: list[Dump]) -> list[Dump]:
    """Where a tensor is there both as values and as codes, the two files make one dump."""
    by_file, taken = {dump.file: dump for dump in dumps}, set()
    for dump in dumps:
        for values, codes in (("_float.bin", ".y"), ("_anti_quant.float", "_quant.nonlinear.hex")):
            twin = by_file.get(dump.file.removesuffix(values) + codes)
            if twin and dump.file.endswith(values):
                by_file[dump.file] = replace(dump, twin=twin)
                taken.add(twin.file)
    return [dump for file, dump in by_file.items() if file not in taken]


def _with_names(dumps: list[Dump], folder: Path) -> list[Dump]:
    """Traces take their names from the one `layer_info.txt` that is of their subgraph."""
    traces = [dump for dump in dumps if dump.plane]
    paths = sorted(folder.rglob("*layer_info.txt")) if traces else []
    tables, series = {}, {dump.series for dump in traces}
    for prefix in series:
        own = [path for path in paths if _subgraph(path.name) == _subgraph(prefix)]
        if len(own := own or (paths if len(series) == 1 else [])) == 1:
            tables[prefix] = read_layer_info(own[0])

    def named(dump: Dump) -> Dump:
        name = dump.plane and dump.number and tables.get(dump.series, {}).get(dump.number[0])
        return replace(dump, name=name, is_named_by_tool=True) if name else dump

    return list(map(named, dumps))


def _subgraph(name: str) -> list[str]:
    return re.findall(r"subgraph_(\d+)", name)


def read_layer_info(path: Path) -> dict[int, str]:
    """Tensor names by data id. Output layers repeat id 0, so the first name of an id counts."""
    names: dict[int, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if match := re.fullmatch(r"\s*\d+\s+(\d{1,9})\s+(.+)", line.rstrip()):
            names.setdefault(int(match[1]), match[2].removesuffix("_netFormat"))
        elif line.strip():
            raise InputError("each line must be a layer id, a data id and a name", path, number)
    return names


def _read(path: Path, content: Content) -> np.ndarray:
    if content == "npy":
        with reading(path):
            array = np.array(np.lib.format.open_memmap(path, mode="r"))
        if array.dtype.kind not in "biuf":
            raise InputError(f"the array holds {array.dtype}, and not numbers", path)
        return array
    if content == "bytes":
        return np.frombuffer(read_bytes(path), np.uint8)
    if content == "float32":
        if len(data := read_bytes(path)) % 4:
            raise InputError(f"its {len(data):,} bytes are not a whole number of floats", path)
        return np.frombuffer(data, "<f4")
    return _read_numbers(path, is_hex=content != "text")


def _read_numbers(path: Path, is_hex: bool) -> np.ndarray:
    """In chunks, since one layer's text can take hundreds of megabytes."""
    parts, lines_before = [_parsed("", is_hex)], 0
    with reading(path), path.open(encoding="utf-8-sig", errors="replace") as stream:
        while text := stream.read(_CHUNK_CHARACTERS) + stream.readline():
            try:
                parts.append(_parsed(text, is_hex))
            except (ValueError, OverflowError):
                _refuse_first_bad_line(text.split("\n"), is_hex, path, lines_before)
            lines_before += text.count("\n")
    return np.concatenate(parts)


def _parsed(text: str, is_hex: bool) -> np.ndarray:
    digits = text.find("\n")
    if is_hex and digits in (2, 4, 8) and _is_in_even_lines(text, digits):
        return np.frombuffer(bytes.fromhex(text), f">u{digits // 2}").astype(np.uint32)
    words = text.replace(",", " ").split()
    if is_hex:
        return np.array([int(word, 16) for word in words], np.uint32)
    with np.errstate(over="ignore"):
        return np.array(words, np.float32)


def _is_in_even_lines(text: str, digits: int) -> bool:
    """As the tools write them. Such text is decoded at once, and not word by word."""
    count, rest = divmod(len(text), digits + 1)
    others = text.encode().translate(None, b"0123456789abcdefABCDEF")
    return not rest and text[digits :: digits + 1].encode() == others == b"\n" * count


def _refuse_first_bad_line(lines: list[str], is_hex: bool, path: Path, before: int) -> None:
    for number, line in enumerate(lines, before + 1):
        if "\0" in line:
            raise InputError("this is not plain text: save the numbers as UTF-8", path)
        try:
            _parsed(line, is_hex)
        except (ValueError, OverflowError):
            wanted = "a 32-bit hexadecimal number" if is_hex else "a number"
            raise InputError(f"{line.strip()[:40]!r} is not {wanted}", path, number) from None
