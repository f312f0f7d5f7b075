"""How pictures become one input's values."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from engine.net.record import Record

Side = Annotated[int, Meta(gt=0, le=65_536)]


class Preprocessing(Record, frozen=True):
    """Resize, crop or fill, pass through YUV, order channels, transpose, (pixel - mean) * scale,
    and last the Focus step."""

    color: Literal["RGB", "BGR", "grey"]
    layout: Literal["NCHW", "NHWC"] | None  # None: the input takes tensors, but no pictures
    resize: Literal["stretch", "shorter_side", "letterbox", "letterbox_top_left", "none"]
    resize_to: tuple[Side, Side] | None  # height and width before the crop; None: the input's own
    mean: np.ndarray  # float32, broadcasts over CHW
    scale: np.ndarray  # float32, broadcasts over CHW
    raw_type: str  # a NumPy type name
    pixel_format: Literal["planar", "yuv420sp", "yuv422sp"] = "planar"
    fill: Annotated[int, Meta(ge=0, le=255)] = 114
    interpolation: Literal["bilinear", "nearest", "area", "cubic"] = "bilinear"
    resize_like: Literal["pillow", "opencv"] = "pillow"
    transpose: bool = False
    focus: bool = False
