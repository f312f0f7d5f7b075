"""The samples that the report shows, with their pictures inside it."""

import base64
import io
from pathlib import Path
from typing import NamedTuple

from engine.analysis.report import Guess, Report
from engine.errors import InputError
from engine.vision.pictures import read_picture

_CARDS_SHOWN = 12
_THUMBNAIL_PIXELS = 144


class Card(NamedTuple):
    name: str
    expected: int | None
    expected_label: str | None
    reference: tuple[Guess, ...]  # empty if there is no float model
    quantized: tuple[Guess, ...]
    thumbnail: str | None = None

    @property
    def changed(self) -> bool:
        return bool(self.reference) and self.reference[0].index != self.quantized[0].index

    @property
    def wrong(self) -> bool:
        return self.expected not in (None, self.quantized[0].index)


def sample_cards(report: Report) -> list[Card]:
    """First those whose best class changed, and then those that miss their label."""
    cards = []
    if report.classification:
        cards = [
            Card(p.sample, p.expected, p.expected_label, p.reference, p.quantized)
            for p in report.classification.predictions
        ]
    elif report.simulation:
        cards = [
            Card(s.name, s.expected, None, (), s.top) for s in report.simulation.samples if s.top
        ]
    cards.sort(key=lambda card: (not card.changed, not card.wrong))
    pictures = {sample.name: sample.picture for sample in report.samples}
    return [c._replace(thumbnail=_thumbnail(pictures.get(c.name))) for c in cards[:_CARDS_SHOWN]]


def _thumbnail(file: str | None) -> str | None:
    if file is None:
        return None
    try:
        picture = read_picture(Path(file))
    except InputError:  # it may be gone since the run
        return None
    picture.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
    picture.info.clear()  # a photograph's comments are not the report's to pass on
    stream = io.BytesIO()
    picture.save(stream, "JPEG", quality=88)
    return "data:image/jpeg;base64," + base64.b64encode(stream.getvalue()).decode()
