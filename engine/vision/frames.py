"""Pictures as the bytes that a board is fed."""

import numpy as np

from engine.errors import InputError
from engine.vision.yuv import CHROMA_BLOCKS, TO_YUV

_YUV_ZERO = (16, 128, 128)
MAX_STRIDE = 65_536


def check_frame(format: str, width: int, height: int, stride: int | None) -> None:
    rows, columns = CHROMA_BLOCKS.get(format, (1, 1))
    if height % rows or width % columns:
        sides = "width and height" if rows > 1 else "width"
        raise InputError(f"{format} needs an even {sides}, and the size is {width}x{height}")
    if stride is not None and not width <= stride <= MAX_STRIDE:
        raise InputError(
            f"a stride of {stride} bytes is not between the width, {width}, and {MAX_STRIDE:,}"
        )


def frame_bytes(planes: np.ndarray, format: str, stride: int | None) -> bytes:
    """8-bit planes as they are, or RGB ones as semi-planar YUV. Zeros fill each row's stride."""
    _, height, width = planes.shape
    check_frame(format, width, height, stride)
    rows = _semi_planar(planes, format) if format in CHROMA_BLOCKS else planes.reshape(-1, width)
    return np.pad(rows, [(0, 0), (0, (stride or width) - width)]).tobytes()


def _semi_planar(rgb: np.ndarray, format: str) -> np.ndarray:
    """Rows of luma, then rows of chroma with V before U."""
    (_, height, width), (rows, columns) = rgb.shape, CHROMA_BLOCKS[format]
    yuv = np.einsum("chw,kc->hwk", rgb, TO_YUV) + _YUV_ZERO
    chroma = yuv[..., :0:-1].reshape(height // rows, rows, width // columns, columns, 2)
    both = np.concatenate([yuv[..., 0], chroma.mean(axis=(1, 3)).reshape(-1, width)])
    return np.rint(both).astype(np.uint8)
