"""From a picture to an input's values: resize, crop, colour order, mean and scale."""

from typing import Literal

import numpy as np
from PIL import Image

from engine.config.job import Feed
from engine.errors import InputError
from engine.events import log
from engine.graph.values import Shape
from engine.net.preprocessing import Preprocessing

Layout = Literal["NCHW", "NHWC"]


def in_words(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "one number"


def picture_size(shape: Shape, layout: Layout) -> tuple[int, int, int]:
    """Channels, height and width of an input, with or without a batch axis."""
    first, second, third = shape[-3:]
    return (first, second, third) if layout == "NCHW" else (third, first, second)


def resolve_preprocessing(feed: Feed, input_name: str, shape: Shape) -> Preprocessing:
    """The settings checked against one input. Any input resolves, even one unfit for pictures."""
    layout = _layout(feed, shape)
    channels, resize_to = None, None
    if layout is not None:
        channels, height, width = picture_size(shape, layout)
        resize_to = _size_before_crop(feed, input_name, height, width)
    return Preprocessing(
        color="grey" if channels == 1 else feed.color,
        layout=layout,
        resize=feed.resize,
        resize_to=resize_to,
        mean=_per_channel("mean", feed.mean, input_name, channels),
        scale=_per_channel("scale", feed.scale, input_name, channels),
        raw_type=feed.raw_type,
    )


def _layout(feed: Feed, shape: Shape) -> Layout | None:
    layouts: tuple[Layout, ...] = ("NCHW", "NHWC") if feed.layout == "auto" else (feed.layout,)
    if len(shape) not in (3, 4):
        return None
    return next((layout for layout in layouts if picture_size(shape, layout)[0] in (1, 3)), None)


def _size_before_crop(feed: Feed, name: str, height: int, width: int) -> tuple[int, int] | None:
    if feed.resize_to is None:
        return None
    if feed.resize == "none":
        log.warning("resize_to has no effect on input '%s', because resize is none", name)
        return None
    size = feed.resize_to[0], feed.resize_to[-1]
    if size[0] < height or size[1] < width:
        raise InputError(
            f"resize_to is {in_words(size)}, so the {height}x{width} of input '{name}' "
            "cannot be cropped from it"
        )
    return size


def _per_channel(
    key: str, values: tuple[float, ...], name: str, channels: int | None
) -> np.ndarray:
    if channels is not None and len(values) not in (1, channels):
        advice = "one number" if channels == 1 else f"one number or {channels}"
        raise InputError(
            f"{key} has {len(values)} numbers, but input '{name}' has {channels} "
            f"channel{'s' * (channels > 1)}: give {advice}"
        )
    if max(map(abs, values)) > float(np.finfo(np.float32).max):
        raise InputError(f"{key} of input '{name}' is too large for float32")
    return np.array(values, np.float32).reshape(-1, 1, 1)


def prepare(picture: Image.Image, shape: Shape, steps: Preprocessing) -> np.ndarray:
    """One picture's float32 values in the input's layout, without a batch axis."""
    assert steps.layout is not None
    channels, height, width = picture_size(shape, steps.layout)
    fitted = _fit(picture.convert("L" if channels == 1 else "RGB"), height, width, steps)
    pixels = np.atleast_3d(np.asarray(fitted))
    if steps.color == "BGR":
        pixels = pixels[..., ::-1]
    return normalize(pixels.transpose(2, 0, 1) if steps.layout == "NCHW" else pixels, steps)


def normalize(pixels: np.ndarray, steps: Preprocessing) -> np.ndarray:
    """Apply mean and scale to pixels that have the input's layout already."""
    mean, scale = steps.mean, steps.scale
    if steps.layout == "NHWC":
        mean, scale = mean.transpose(1, 2, 0), scale.transpose(1, 2, 0)
    return ((pixels.astype(np.float32) - mean) * scale).reshape(pixels.shape)


def _fit(picture: Image.Image, height: int, width: int, steps: Preprocessing) -> Image.Image:
    rows, columns = _resized(picture, steps.resize_to or (height, width), steps.resize)
    if rows < height or columns < width:
        raise InputError(
            f"the picture is {columns} wide and {rows} high, and the input is {width} wide and "
            f"{height} high: set resize to stretch or shorter_side"
        )
    top, left = (rows - height) // 2, (columns - width) // 2
    # Only the part that is kept is resized, so a long thin picture costs no more than others.
    box = (
        left * picture.width / columns,
        top * picture.height / rows,
        (left + width) * picture.width / columns,
        (top + height) * picture.height / rows,
    )
    return picture.resize((width, height), Image.Resampling.BILINEAR, box)


def _resized(picture: Image.Image, size: tuple[int, int], resize: str) -> tuple[int, int]:
    if resize == "none":
        return picture.height, picture.width
    if resize == "stretch":
        return size
    rows, columns = size
    return (
        max(rows, picture.height * columns // picture.width),
        max(columns, picture.width * rows // picture.height),
    )
