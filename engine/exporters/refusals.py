"""One error that names every layer which a format cannot hold."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import InputError


class Unfit(Exception):
    """Why the layer at hand cannot be written."""


class Refusals:
    def __init__(self, format: str) -> None:
        self._format = format
        self._layers: dict[str, dict[str, None]] = defaultdict(dict)  # by reason

    def add(self, layer: str, reason: str) -> None:
        self._layers[reason][f"'{layer}'"] = None

    @contextmanager
    def at(self, layer: str) -> Iterator[None]:
        """Notes an `Unfit` against this layer, and goes on."""
        try:
            yield
        except Unfit as reason:
            self.add(layer, str(reason))

    def raise_if_any(self, file: Path | None = None) -> None:
        if self._layers:
            listed = "; ".join(f"{', '.join(names)}: {why}" for why, names in self._layers.items())
            raise InputError(f"the {self._format} format cannot hold these layers. {listed}", file)
