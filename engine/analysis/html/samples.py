"""The samples that the report shows, with their pictures inside it."""

import base64
from typing import NamedTuple

from PIL import Image

from engine.analysis.drawing import drawn, encoded, sample_picture, side_by_side
from engine.analysis.report import Guess, Report

_CARDS_SHOWN = 12
_THUMBNAIL_PIXELS = 144
_SCENES_SHOWN, _SCENE_PIXELS = 6, 480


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
    samples, shown = {sample.name: sample for sample in report.samples}, []
    for card in cards[:_CARDS_SHOWN]:
        picture = sample_picture(samples[card.name]) if card.name in samples else None
        thumbnail = None if picture is None else _inline(picture, _THUMBNAIL_PIXELS)
        shown.append(card._replace(thumbnail=thumbnail))
    return shown


def sample_scenes(report: Report) -> list[tuple[str, str]]:
    """Names and drawn answers, first those that agree least with float."""
    if report.decoded is None or report.decoded.task == "embedding":
        return []
    pairs = zip(report.samples, report.decoded.samples, strict=True)
    scenes = []
    for sample, found in sorted(pairs, key=lambda pair: pair[1].agreement or 0)[:_SCENES_SHOWN]:
        if picture := sample_picture(sample):
            picture.thumbnail((_SCENE_PIXELS, _SCENE_PIXELS))
            sides = {"Float": found.reference, "Quantized": found.quantized}
            panels = {title: drawn(picture, found.size, s) for title, s in sides.items() if s}
            scenes.append((sample.name, _inline(side_by_side(panels))))
    return scenes


def _inline(picture: Image.Image, side: int | None = None) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encoded(picture, "JPEG", side)).decode()
