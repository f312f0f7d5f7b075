"""The usual ways to turn pixels into a network's input."""

from typing import Literal, NamedTuple


class Preset(NamedTuple):
    title: str
    mean: tuple[float, ...]
    scale: tuple[float, ...]
    color: Literal["RGB", "BGR"] | None = None  # None: it is used with either order


PRESETS = (
    Preset("Raw, 0 to 255", (0.0,), (1.0,)),
    Preset("0 to 1", (0.0,), (0.00392157,)),
    Preset("TensorFlow, Inception: -1 to 1", (127.5,), (0.00784314,)),
    Preset("torchvision", (123.675, 116.28, 103.53), (0.0171248, 0.017507, 0.0174292), "RGB"),
    Preset("Caffe ImageNet", (104.0, 117.0, 123.0), (1.0,), "BGR"),
    Preset("Caffe MobileNet, DenseNet", (103.94, 116.78, 123.68), (0.017,), "BGR"),
)
