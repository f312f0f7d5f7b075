"""Decoding a picture file to upright 8-bit pixels."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from engine.errors import InputError
from engine.files import read_bytes

# Named, because some of Pillow's other readers start programs.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "GIF", "JPEG2000", "SUN")
_BYTE_OF_LEVEL = np.rint(np.arange(2**16) / 257).astype(np.uint8)
MAX_PIXELS = 80_000_000
MAX_SIDE = 65_536  # resizing needs memory for each row, however narrow it is
MAX_PICTURE_BYTES = 512 * 2**20
TOO_LARGE = f"the picture is over the limit of {MAX_PIXELS:,} pixels, or {MAX_SIDE:,} on a side"


def is_too_large(width: int, height: int) -> bool:
    return width * height > MAX_PIXELS or max(width, height) > MAX_SIDE


def read_picture(path: Path) -> Image.Image:
    return decode_picture(read_bytes(path, MAX_PICTURE_BYTES), path)


def decode_picture(data: bytes, path: Path) -> Image.Image:
    """The picture in mode L or RGB. Alpha is dropped, as training pipelines drop it."""
    stream = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):  # about metadata, and sizes refused below
            picture = Image.open(stream, formats=_FORMATS)
            if is_too_large(*picture.size):
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(picture, in_place=True)
            return _eight_bits(picture)
    except UnidentifiedImageError:
        raise InputError(f"this is not a picture in {', '.join(_FORMATS)}", path) from None
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE, path) from None
    except Exception as error:  # Pillow's decoders raise many types on damaged data
        raise InputError(f"the picture cannot be decoded: {error}", path) from None


def _eight_bits(picture: Image.Image) -> Image.Image:
    # Pillow's own conversion would clip 16-bit grey at 255. It opens 16-bit PGM in mode I.
    if picture.mode.startswith(("I", "F")):
        levels = np.asarray(picture)
        if picture.mode == "F" or levels.min() < 0 or levels.max() > 65535:
            raise ValueError("its pixels are not 8-bit or 16-bit levels. Save them as .npy")
        return Image.fromarray(_BYTE_OF_LEVEL[levels])
    return in_mode(picture, "L" if picture.mode in ("1", "L", "LA") else "RGB")


def in_mode(picture: Image.Image, mode: str) -> Image.Image:
    return picture if picture.mode == mode else picture.convert(mode)  # which would copy it
