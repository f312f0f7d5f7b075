"""The edits that set or remove each layer's `_report`, `_hp` and `_cpu` in a prototxt's text."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from engine.config.prototxt_marks import CPU, HIGH_PRECISION, REPORT, Toggle
from engine.importers.caffe.prototxt import Message, Scalar, parse_prototxt


class _Block(NamedTuple):
    names: list[Scalar]
    bottoms: list[Scalar]
    tops: list[Scalar]


def find_toggles(text: str, path: Path) -> dict[str, dict[str, Toggle]]:
    """By layer, and then by mark."""
    blocks = [
        _Block(*(_scalars(field.value, key) for key in ("name", "bottom", "top")))
        for field in parse_prototxt(text, path)
        if field.name in ("layer", "layers") and not isinstance(field.value, Scalar)
    ]
    names: dict[str, list[Scalar]] = defaultdict(list)  # training and test layers may share one
    for block in blocks:
        for name in block.names:
            names[name.text].append(name)
    blobs = _Blobs(blocks)
    return {
        name.text: {
            REPORT: blobs.toggle(block),
            HIGH_PRECISION: _name_toggle(name.text, HIGH_PRECISION, names),
            CPU: _name_toggle(name.text, CPU, names),
        }
        for block in blocks
        for name in block.names
    }


def _scalars(message: Message, key: str) -> list[Scalar]:
    return [f.value for f in message if f.name == key and isinstance(f.value, Scalar)]


def _new_ending(places: list[Scalar], old: str, new: str) -> tuple[tuple[int, int, str], ...]:
    return tuple((place.span[1] - len(old), place.span[1], new) for place in places)


def _name_toggle(name: str, mark: str, names: dict[str, list[Scalar]]) -> Toggle:
    """A name has one ending, so each of these marks takes the other's place."""
    old = next((ending for ending in (HIGH_PRECISION, CPU) if name.endswith(ending)), "")
    new = "" if old == mark else mark
    if (renamed := name.removesuffix(old) + new) in names:
        return Toggle(old == mark, obstacle=f"another layer is named {renamed}")
    return Toggle(old == mark, _new_ending(names[name], old, new))


class _Blobs:
    """A blob is renamed wherever it is read or written, so the net stays valid Caffe."""

    def __init__(self, blocks: list[_Block]) -> None:
        self._uses: dict[str, list[Scalar]] = defaultdict(list)
        self._computed: set[str] = set()  # not inputs, and not merely overwritten in place
        self._read = {bottom.text for block in blocks for bottom in block.bottoms}
        for block in blocks:
            for place in (*block.bottoms, *block.tops):
                self._uses[place.text].append(place)
            read = {bottom.text.removesuffix(REPORT) for bottom in block.bottoms}
            tops = [top.text for top in block.tops]
            self._computed |= {t for t in tops if read and t.removesuffix(REPORT) not in read}

    def toggle(self, block: _Block) -> Toggle:
        if not block.tops:
            return Toggle(False, obstacle="it writes no tensor")
        top = block.tops[0].text
        plain = top.removesuffix(REPORT)
        marked = plain + REPORT
        if plain in self._computed and marked in self._uses and self._is_separate(marked):
            other = plain if top == marked else marked
            return Toggle(top == marked, obstacle=f"another tensor is named {other}")
        if marked in self._uses:
            return Toggle(True, _new_ending(self._uses[marked], REPORT, ""))
        if plain not in self._computed:
            return Toggle(False, obstacle="it writes over an input")
        if plain not in self._read:
            return Toggle(False, obstacle="it is an output already")
        return Toggle(False, _new_ending(self._uses[plain], "", REPORT))

    def _is_separate(self, marked: str) -> bool:
        return marked in self._computed or marked in self._read
