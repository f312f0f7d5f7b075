"""From a picture to an input's values: resize, crop or fill, colour order, mean and scale."""

from typing import Literal

import numpy as np
from PIL import Image

from engine.config.feed import Feed
from engine.errors import InputError
from engine.events import log
from engine.graph.values import Shape
from engine.net.preprocessing import Preprocessing
from engine.vision.pictures import in_mode
from engine.vision.placement import Placement, place
from engine.vision.resizing import resize
from engine.vision.yuv import CHROMA_BLOCKS, through_yuv

Layout = Literal["NCHW", "NHWC"]


def in_words(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "one number"


def picture_size(shape: Shape, layout: Layout) -> tuple[int, int, int]:
    """Channels, height and width of an input, with or without a batch axis."""
    first, second, third = shape[-3:]
    return (first, second, third) if layout == "NCHW" else (third, first, second)


def upright_size(shape: Shape, steps: Preprocessing) -> tuple[int, int, int]:
    """Channels, height and width of the picture that fills an input."""
    assert steps.layout is not None
    channels, height, width = _before_focus(picture_size(shape, steps.layout), steps.focus)
    return (channels, width, height) if steps.transpose else (channels, height, width)


def _before_focus(size: tuple[int, int, int], focus: bool) -> tuple[int, int, int]:
    channels, height, width = size
    return (channels // 4, height * 2, width * 2) if focus else size


def resolve_preprocessing(
    feed: Feed, input_name: str, shape: Shape, mean_image: np.ndarray | None = None
) -> Preprocessing:
    """The settings checked against one input. `mean_image` is the CHW content of the feed's file.

    Any input resolves, even one unfit for pictures, unless a setting is for pictures alone.
    """
    layout = _layout(feed, shape)
    channels, resize_to = None, None
    if layout is not None:
        channels, height, width = size = _before_focus(picture_size(shape, layout), feed.focus)
        upright = (width, height) if feed.transpose else (height, width)
        resize_to = _size_before_crop(feed, input_name, *upright)
        _check_pixel_format(feed, input_name, size)
        if mean_image is not None:
            mean_image = _fitted_mean(mean_image, feed, input_name, size, resize_to)
    elif feed.focus:
        raise InputError(
            f"focus makes 4 or 12 channels, but input '{input_name}' is {in_words(shape)}"
        )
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
        fill=feed.fill,
        interpolation=feed.interpolation,
        resize_like=feed.resize_like,
        transpose=feed.transpose,
        focus=feed.focus,
    )


def _layout(feed: Feed, shape: Shape) -> Layout | None:
    layouts: tuple[Layout, ...] = ("NCHW", "NHWC") if feed.layout == "auto" else (feed.layout,)
    if len(shape) not in (3, 4):
        return None
    counts = (4, 12) if feed.focus else (1, 3)
    return next((layout for layout in layouts if picture_size(shape, layout)[0] in counts), None)


def _size_before_crop(feed: Feed, name: str, height: int, width: int) -> tuple[int, int] | None:
    if feed.resize_to is None:
        return None
    if feed.resize not in ("stretch", "shorter_side"):
        log.warning(
            "resize_to has no effect on input '%s', because resize is %s", name, feed.resize
        )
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
    pixels = fitted(picture, shape, steps)
    if steps.pixel_format != "planar":
        pixels = through_yuv(pixels, steps.pixel_format)
    if steps.color == "BGR":
        pixels = pixels[..., ::-1]
    planes = pixels.transpose(2, 1, 0) if steps.transpose else pixels.transpose(2, 0, 1)
    values = (planes.astype(np.float32) - steps.mean) * steps.scale
    if steps.focus:
        values = _focused(values)
    return values if steps.layout == "NCHW" else values.transpose(1, 2, 0)


def _focused(planes: np.ndarray) -> np.ndarray:
    return np.concatenate([planes[:, row::2, column::2] for column in (0, 1) for row in (0, 1)])


def normalize(pixels: np.ndarray, steps: Preprocessing) -> np.ndarray:
    """Apply mean and scale to pixels that have the input's layout already."""
    mean, scale = steps.mean, steps.scale
    if steps.focus:
        mean, scale = (_focused_constant(planes) for planes in (mean, scale))
    if steps.layout == "NHWC":
        mean, scale = mean.transpose(1, 2, 0), scale.transpose(1, 2, 0)
    return ((pixels.astype(np.float32) - mean) * scale).reshape(pixels.shape)


def _focused_constant(planes: np.ndarray) -> np.ndarray:
    if planes.shape[1:] != (1, 1):
        return _focused(planes)
    return planes if len(planes) == 1 else np.tile(planes, (4, 1, 1))


def restored(values: np.ndarray, steps: Preprocessing) -> Image.Image:
    """The picture that gives these values. If none could, they are spread from black to white."""
    planes = (values if steps.layout == "NCHW" else values.transpose(2, 0, 1)).astype(np.float64)
    if steps.focus:
        _, height, width = planes.shape
        blocks = planes.reshape(2, 2, -1, height, width).transpose(2, 3, 1, 4, 0)
        planes = blocks.reshape(-1, 2 * height, 2 * width)
    levels = np.nan_to_num(planes, posinf=0, neginf=0) / np.where(steps.scale, steps.scale, 1)
    levels += steps.mean
    if levels.min() < -1 or not 8 < levels.max() < 257:
        levels = (levels - levels.min()) * 255 / (np.ptp(levels) or 1)
    pixels = levels.transpose(2, 1, 0) if steps.transpose else levels.transpose(1, 2, 0)
    pixels = np.rint(pixels[..., ::-1] if steps.color == "BGR" else pixels).clip(0, 255)
    return Image.fromarray(pixels.astype(np.uint8)[..., 0 if len(planes) == 1 else slice(None)])


def placement_of(picture: Image.Image, shape: Shape, steps: Preprocessing) -> Placement:
    return place((picture.height, picture.width), upright_size(shape, steps)[1:], steps)


def fitted(picture: Image.Image, shape: Shape, steps: Preprocessing) -> np.ndarray:
    """The picture at the input's size, as HWC bytes in grey or RGB."""
    channels, height, width = upright_size(shape, steps)
    at = placement_of(picture, shape, steps)
    rows = range(max(-at.top, 0), min(at.resized_height, height - at.top))
    columns = range(max(-at.left, 0), min(at.resized_width, width - at.left))
    pixels = np.full((height, width, channels), steps.fill, np.uint8)
    pixels[max(at.top, 0) :, max(at.left, 0) :][: len(rows), : len(columns)] = resize(
        in_mode(picture, "L" if channels == 1 else "RGB"),
        (at.resized_height, at.resized_width),
        (rows, columns),
        steps.interpolation,
        steps.resize_like,
    )
    return pixels
