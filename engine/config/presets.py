"""The usual ways to turn pixels into a network's input."""

from typing import Any, Literal, NamedTuple


class Preset(NamedTuple):
    title: str
    mean: tuple[float, ...]
    scale: tuple[float, ...]
    color: Literal["RGB", "BGR"] | None = None  # None: it is used with either order
    resize: str | None = None  # None: it is used with any. Else it is done as OpenCV does it

    @property
    def settings(self) -> dict[str, Any]:
        values = {key: getattr(self, key) for key in ("mean", "scale", "color", "resize")}
        values["resize_like"] = self.resize and "opencv"
        return {key: value for key, value in values.items() if value is not None}


PRESETS = (
    Preset("Raw, 0 to 255", (0.0,), (1.0,)),
    Preset("0 to 1", (0.0,), (0.00392157,)),
    Preset("TensorFlow, Inception: -1 to 1", (127.5,), (0.00784314,)),
    Preset("torchvision", (123.675, 116.28, 103.53), (0.0171248, 0.017507, 0.0174292), "RGB"),
    Preset("Caffe ImageNet", (104.0, 117.0, 123.0), (1.0,), "BGR"),
    Preset("Caffe MobileNet, DenseNet", (103.94, 116.78, 123.68), (0.017,), "BGR"),
    Preset("Faces: MTCNN, ArcFace", (127.5,), (0.0078125,), "RGB"),
    Preset("YOLOv5, YOLOv8", (0.0,), (0.00392157,), "RGB", "letterbox"),
    Preset("YOLOX", (0.0,), (1.0,), "BGR", "letterbox_top_left"),
)
