"""The inputs that the application feeds with pictures, and test pictures for them."""

import io
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from engine.exporters.source import Source
from engine.net.layers import Tensor
from engine.net.preprocessing import Preprocessing
from engine.vision.preprocess import prepare, restored, upright_size


@dataclass(frozen=True)
class Picture:
    channels: int
    height: int
    width: int
    steps: Preprocessing
    test_files: list[bytes]

    @property
    def suffix(self) -> str:
        return "pgm" if self.channels == 1 else "ppm"

    @property
    def mean(self) -> np.ndarray:
        return np.broadcast_to(self.steps.mean, (self.channels, *self.steps.mean.shape[1:]))

    @property
    def scale(self) -> np.ndarray:
        return np.broadcast_to(self.steps.scale, (self.channels, 1, 1))

    @property
    def settings(self) -> dict[str, Any]:
        """The fields of an `app_picture`, but for its arrays."""
        return {
            "width": self.width,
            "height": self.height,
            "channels": self.channels,
            "swaps_colors": self.steps.color == "BGR",
            "transposes": self.steps.transpose,
            "focuses": self.steps.focus,
            "channels_last": self.steps.layout == "NHWC",
            "has_mean_image": self.mean.size > self.channels,
        }


def picture_for(tensor: Tensor, source: Source) -> Picture | None:
    """None if the input takes no single picture, or if its samples are not made from pixels."""
    steps = source.compiled.preprocessing.get(tensor.name)
    if steps is None or steps.layout is None or math.prod(tensor.shape[:-3]) != 1:
        return None
    files = [_file_giving(sample.inputs[tensor.name], steps) for sample in source.samples]
    if None in files:
        return None
    return Picture(*upright_size(tensor.shape, steps), steps, list(filter(None, files)))


def _file_giving(values: np.ndarray, steps: Preprocessing) -> bytes | None:
    picture = restored(values.reshape(values.shape[-3:]), steps)
    as_it_is = replace(steps, resize="stretch", resize_to=None, pixel_format="planar")
    if not np.array_equal(prepare(picture, values.shape, as_it_is).ravel(), values.ravel()):
        return None
    picture.save(stream := io.BytesIO(), "PPM")
    return stream.getvalue()
