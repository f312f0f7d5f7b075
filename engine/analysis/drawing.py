"""Answers drawn on their pictures, float beside quantized."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from engine.analysis.palette import MASK_OPACITY, NO_CLASS, class_color
from engine.analysis.report import Box, Guess, Said, SampleName
from engine.errors import InputError
from engine.vision.pictures import read_picture

_LEAST_SIDE = 384  # smaller pictures are enlarged, so that their labels can be read
_LEGEND_ROWS = 8
_GROUND, _GAP = (30, 32, 36), 6


def encoded(picture: Image.Image, format: str, side: int | None = None) -> bytes:
    """A file's bytes, with no side longer than `side`."""
    picture = picture.copy()
    # A photograph's comments are not ours to pass on.
    picture.info = {k: v for k, v in picture.info.items() if k == "transparency"}
    if side:
        picture.thumbnail((side, side))
    stream = io.BytesIO()
    picture.save(stream, format, quality=88, compress_level=3)
    return stream.getvalue()


def sample_picture(sample: SampleName) -> Image.Image | None:
    if sample.picture is None:
        return Image.open(io.BytesIO(sample.thumbnail)) if sample.thumbnail else None
    try:
        return read_picture(Path(sample.picture))
    except InputError:  # it may be gone since the run
        return None


def overlay(classes: np.ndarray) -> Image.Image:
    """A mask as translucent colours. Class 0 is taken for the background, and is left clear."""
    picture = Image.fromarray(np.where(classes < 0, NO_CLASS, classes % NO_CLASS).astype(np.uint8))
    picture.putpalette([level for index in range(256) for level in class_color(index)])
    picture.info["transparency"] = bytes([0, *[MASK_OPACITY] * (NO_CLASS - 1), 0])
    return picture


def drawn(
    picture: Image.Image, size: tuple[int, int], said: Said, whole: Image.Image | None = None
) -> Image.Image:
    """`size` is the original picture's. `whole` is the mask or output that `said` has a copy of."""
    layer = whole or (Image.open(io.BytesIO(said.picture)) if said.picture else None)
    if layer and not said.areas:
        picture = layer
    if (zoom := _LEAST_SIDE // max(picture.size)) > 1:
        larger = picture.width * zoom, picture.height * zoom
        picture = picture.resize(larger, Image.Resampling.NEAREST)
    canvas = picture.convert("RGB")
    if layer and said.areas:
        colors = layer.resize(canvas.size, Image.Resampling.NEAREST).convert("RGBA")
        canvas.paste(colors, mask=colors)
        _legend(canvas, said.areas)
    for box in reversed(said.boxes):
        _box(canvas, box, canvas.width / size[0])
    return canvas


def side_by_side(panels: Mapping[str, Image.Image]) -> Image.Image:
    """Panels of one size, each under its title."""
    width, height = (first := next(iter(panels.values()))).size
    font = _font(first)
    top = 2 * _text_height(first)
    sheet = Image.new("RGB", (len(panels) * (width + _GAP) - _GAP, top + height), _GROUND)
    for place, (title, panel) in enumerate(panels.items()):
        left = place * (width + _GAP)
        sheet.paste(panel, (left, top))
        ImageDraw.Draw(sheet).text((left + _GAP, top // 2), title, "white", font, "lm")
    return sheet


def _text_height(canvas: Image.Image) -> int:
    return max(12, max(canvas.size) // 44)


def _font(canvas: Image.Image) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(_text_height(canvas))


def _name(found: Box | Guess) -> str:
    """Pillow's own font has Latin letters only."""
    label = found.label.split(",")[0]
    return label if label.isascii() and label.isprintable() else f"class {found.index}"


def _tag(canvas: Image.Image, left: float, top: float, words: str, index: int) -> None:
    pen, font, height = ImageDraw.Draw(canvas), _font(canvas), _text_height(canvas) + 4
    width = pen.textlength(words, font) + 6
    left, top = max(0, min(left, canvas.width - width)), max(0, top)
    pen.rectangle((left, top, left + width, top + height), class_color(index))
    pen.text((left + 3, top + height / 2), words, "black", font, "lm")


def _box(canvas: Image.Image, box: Box, zoom: float) -> None:
    left, top, right, bottom = (zoom * corner for corner in box.corners)
    outline = min(left, right), min(top, bottom), max(left, right), max(top, bottom)
    width = max(2, max(canvas.size) // 300)
    ImageDraw.Draw(canvas).rectangle(outline, outline=class_color(box.index), width=width)
    _tag(canvas, left, top - _text_height(canvas) - 4, f"{_name(box)} {box.score:.2f}", box.index)


def _legend(canvas: Image.Image, areas: Sequence[Guess]) -> None:
    for row, area in enumerate([area for area in areas if area.index][:_LEGEND_ROWS]):
        top = 4 + row * (_text_height(canvas) + 7)
        _tag(canvas, 4, top, f"{_name(area)} {area.score:.1%}", area.index % NO_CLASS)
