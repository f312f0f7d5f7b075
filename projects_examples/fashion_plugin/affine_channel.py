"""A layer of some Caffe forks that NPU Studio lacks."""

import numpy as np

from engine import CustomLayer


class AffineChannel(CustomLayer):
    """A scale and a shift for each position on one axis."""

    def shapes(self, inputs: list[np.ndarray]) -> list[tuple[int, ...]]:
        return [inputs[0].shape]

    def run(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        x, scale, shift = inputs  # the bottom, and then the caffemodel's blobs
        axis = self.attributes.get("axis", 1)
        shape = (-1,) + (1,) * (x.ndim - axis - 1)
        return [x * scale.reshape(shape) + shift.reshape(shape)]
