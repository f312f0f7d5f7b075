"""What a picture loses on its way through a semi-planar YUV frame."""

import numpy as np

# The rows and columns of pixels that share one colour sample.
CHROMA_BLOCKS = {"yuv420sp": (2, 2), "yuv422sp": (1, 2)}

# BT.601 in video range, which is assumed: HiSilicon does not publish its matrix.
_RED, _BLUE = 0.299, 0.114
_LUMA = np.array([_RED, 1 - _RED - _BLUE, _BLUE])
TO_YUV = np.stack(
    [
        _LUMA * 219 / 255,
        ((0, 0, 1) - _LUMA) / (1 - _BLUE) * 112 / 255,
        ((1, 0, 0) - _LUMA) / (1 - _RED) * 112 / 255,
    ]
)
_TO_RGB = np.linalg.inv(TO_YUV)


def through_yuv(rgb: np.ndarray, pixel_format: str) -> np.ndarray:
    """8-bit RGB pixels, channels last, after conversion to 8-bit YUV and back."""
    rows, columns = CHROMA_BLOCKS[pixel_format]
    height, width, _ = rgb.shape
    yuv = np.einsum("hwc,kc->hwk", rgb, TO_YUV)
    blocks = yuv.reshape(height // rows, rows, width // columns, columns, 3)
    blocks[..., 1:] = blocks[..., 1:].mean(axis=(1, 3), keepdims=True)
    restored = np.einsum("hwk,ck->hwc", np.rint(blocks).reshape(rgb.shape), _TO_RGB)
    return np.clip(np.rint(restored), 0, 255).astype(np.uint8)
