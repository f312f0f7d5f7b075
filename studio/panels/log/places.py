"""The layer or the line that a message names."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from studio.state.document import Place

# Only where messages put names, since a layer may well be called "data" or "1".
_NAMINGS = (
    re.compile(r"\b[Ll]ayer '(.+?)'(?!\w)"),
    re.compile(r"^(.+?)(?: \(\w+\))?: "),
    re.compile(r"(?<=: )([^,]+?)(?=,|$)"),
)


def place_named(message: str, files: Sequence[Path], layers: Collection[str]) -> Place | None:
    names = (name for pattern in _NAMINGS for name in pattern.findall(message[:1000]))
    layer = next((name for name in names if name in layers), "")
    for file in files:
        if found := re.search(rf"(?:^|[\s/\\]){re.escape(file.name)}:(\d{{1,9}})\b", message):
            return Place(file, int(found[1]), layer)
    return Place(layer=layer) if layer else None
