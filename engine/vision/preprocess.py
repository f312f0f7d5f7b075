"""From a picture to an input's values: resize, crop, colour order, mean and scale."""

from typing import Literal

import numpy as np
from PIL import Image

from engine.config.feed import Feed
from engine.errors import InputError
from engine.events import log
from engine.graph.values import Shape
from engine.net.preprocessing import Preprocessing
from engine.vision.yuv import CHROMA_BLOCKS, through_yuv

Layout = Literal["NCHW", "NHWC"]


def in_words(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "one number"


def picture_size(shape: Shape, layout: Layout) -> tuple[int, int, int]:
    """Channels, height and width of an input, with or without a batch axis."""
    first, second, third = shape[-3:]
    return (first, second, third) if layout == "NCHW" else (third, first, second)


def resolve_preprocessing(
    feed: Feed, input_name: str, shape: Shape, mean_image: np.ndarray | None = None
) -> Preprocessing:
    """The settings checked against one input. `mean_image` is the CHW content of the feed's file.

    Any input resolves, even one unfit for pictures, unless a setting is for pictures alone.
    """
    layout = _layout(feed, shape)
    channels, resize_to = None, None
    if layout is not None:
        channels, height, width = size = picture_size(shape, layout)
        resize_to = _size_before_crop(feed, input_name, height, width)
        _check_pixel_format(feed, input_name, size)
        if mean_image is not None:
            mean_image = _fitted_mean(mean_image, feed, input_name, size, resize_to)
    elif mean_image is not None or feed.pixel_format != "planar":
        wish = feed.pixel_format if mean_image is None else "a mean image"
        raise InputError(
            f"{wish} is for pictures, and input '{input_name}' of {in_words(shape)} takes none"
        )
    mean = _per_channel("mean", feed.mean, input_name, channels)
    return Preprocessing(
        color="grey" if channels == 1 else feed.color,
        layout=layout,
        resize=feed.resize,
        resize_to=resize_to,
        mean=mean if mean_image is None else mean_image,
        scale=_per_channel("scale", feed.scale, input_name, channels),
        raw_type=feed.raw_type,
        pixel_format=feed.pixel_format,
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


def _check_pixel_format(feed: Feed, name: str, size: tuple[int, int, int]) -> None:
    if feed.pixel_format == "planar":
        return
    (channels, height, width), (rows, columns) = size, CHROMA_BLOCKS[feed.pixel_format]
    if channels != 3 or height % rows or width % columns:
        raise InputError(
            f"{feed.pixel_format} needs 3 channels and an even width{' and height' * (rows > 1)}, "
            f"but input '{name}' is {in_words(size)}"
        )


def _fitted_mean(
    mean: np.ndarray,
    feed: Feed,
    name: str,
    size: tuple[int, int, int],
    resize_to: tuple[int, int] | None,
) -> np.ndarray:
    """A mean of the size before the crop is cropped as the pictures are."""
    channels, height, width = size
    if mean.shape not in (size, (channels, *(resize_to or ()))):
        raise InputError(
            f"the mean image is {in_words(mean.shape)}, but input '{name}' is {in_words(size)}: "
            "make one of that size, or subtract one mean for each channel",
            feed.mean_image,
        )
    if not np.isfinite(mean).all():
        raise InputError("the mean image holds NaN or infinity", feed.mean_image)
    top, left = (mean.shape[1] - height) // 2, (mean.shape[2] - width) // 2
    return np.array(mean[:, top : top + height, left : left + width], np.float32)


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
    if steps.pixel_format != "planar":
        pixels = through_yuv(pixels, steps.pixel_format)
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
