"""The colour of each class, the same wherever answers are drawn."""

import colorsys

_GOLDEN = 0.618034  # so that neighbouring classes are far apart in hue
MASK_OPACITY = 140  # of 255
NO_CLASS = 255  # in a stored mask


def class_color(index: int) -> tuple[int, int, int]:
    """Light enough for black text."""
    red, green, blue = colorsys.hls_to_rgb((0.45 + index * _GOLDEN) % 1, 0.72, 0.95)
    return round(255 * red), round(255 * green), round(255 * blue)
