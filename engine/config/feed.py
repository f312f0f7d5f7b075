"""The settings of one input."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, PositiveInt

from engine.config.setting import MODEL, PREPROCESSING, SAMPLES, Settings, setting

PICTURE_SUFFIXES = (
    ".jpg", ".jpeg", ".png", ".bmp", ".ppm", ".pgm", ".tif", ".tiff", ".webp", ".gif", ".jfif",
    ".jpe", ".jp2", ".pbm", ".pnm", ".ras", ".sr",  # NNIE's mapper takes these too
)  # fmt: skip
TENSOR_SUFFIXES = (".npy", ".npz", ".raw", ".bin")
RawType = Literal["float32", "uint8", "int8", "uint16", "int16", "int32"]
_SAMPLE_PICKER = {
    "kind": "samples",
    "patterns": [f"*{suffix}" for suffix in (".txt", *TENSOR_SUFFIXES, *PICTURE_SUFFIXES)],
}


class Feed(Settings):
    """Where one input's data comes from, and how it is prepared."""

    shape: tuple[PositiveInt, ...] | None = setting(
        None,
        MODEL,
        "Input shape",
        "Pins dimensions that the model leaves open: 1, 3, 224, 224.",
        min_length=1,
    )
    calibration: Path | None = setting(
        None,
        SAMPLES,
        "Calibration samples",
        "Typical inputs, from which ranges are measured: a folder, a list file, a picture, "
        "or a .npy, .npz or raw tensor file.",
        _SAMPLE_PICKER,
    )
    samples: Path | None = setting(
        None,
        SAMPLES,
        "Test samples",
        "Inputs to simulate and compare with float, in the same forms. "
        "Without them the calibration samples are used.",
        _SAMPLE_PICKER,
    )
    raw_type: RawType = setting(
        "float32", SAMPLES, "Raw element type", "The little-endian type of .raw and .bin files."
    )
    color: Literal["RGB", "BGR"] = setting(
        "RGB", PREPROCESSING, "Colour order", "What the network expects. Most Caffe nets take BGR."
    )
    layout: Literal["auto", "NCHW", "NHWC"] = setting(
        "auto",
        PREPROCESSING,
        "Layout",
        "Where the input has its channels.",
        {
            "labels": {
                "auto": "Automatic",
                "NCHW": "Channels first (NCHW)",
                "NHWC": "Channels last (NHWC)",
            }
        },
    )
    resize: Literal["stretch", "shorter_side", "letterbox", "letterbox_top_left", "none"] = setting(
        "stretch",
        PREPROCESSING,
        "Resize",
        "Stretch a picture, scale it until its shorter side fits, or leave it: the input is then "
        "cropped from its centre. A letterbox holds the whole picture, and fills the rest.",
        {
            "labels": {
                "stretch": "Stretch",
                "shorter_side": "Fit the shorter side",
                "letterbox": "Letterbox, centred",
                "letterbox_top_left": "Letterbox, top left",
                "none": "Crop only",
            }
        },
    )
    resize_to: tuple[Annotated[int, Field(ge=1, le=65_536)], ...] | None = setting(
        None,
        PREPROCESSING,
        "Size before the crop",
        "One number, or height and width. By default it is the input's own size.",
        min_length=1,
        max_length=2,
    )
    fill: int = setting(
        114, PREPROCESSING, "Letterbox fill", "The grey around the picture.", ge=0, le=255
    )
    interpolation: Literal["bilinear", "nearest", "area", "cubic"] = setting(
        "bilinear",
        PREPROCESSING,
        "Interpolation",
        "How pixels are mixed in resizing.",
        {
            "labels": {
                "bilinear": "Bilinear",
                "nearest": "Nearest",
                "area": "Area",
                "cubic": "Cubic",
            }
        },
    )
    resize_like: Literal["pillow", "opencv"] = setting(
        "pillow",
        PREPROCESSING,
        "Resize like",
        "The library that the network was trained with. Pillow smooths as it shrinks a picture, "
        "and OpenCV does not.",
        {"labels": {"pillow": "Pillow", "opencv": "OpenCV"}},
    )
    transpose: bool = setting(
        False, PREPROCESSING, "Swap height and width", "For networks trained in MATLAB, as MTCNN."
    )
    focus: bool = setting(
        False,
        PREPROCESSING,
        "Focus",
        "Stack each 2x2 block of pixels as channels, for a YOLO whose first step was cut off.",
    )
    mean: tuple[FiniteFloat, ...] = setting(
        (0.0,),
        PREPROCESSING,
        "Mean",
        "Subtracted from pixels of 0 to 255: one number, or one per channel in colour order.",
        min_length=1,
    )
    scale: tuple[FiniteFloat, ...] = setting(
        (1.0,),
        PREPROCESSING,
        "Scale",
        "Multiplies each pixel after the mean is subtracted: one number, or one per channel.",
        min_length=1,
    )
    mean_image: Path | None = setting(
        None,
        PREPROCESSING,
        "Mean image",
        "A Caffe .binaryproto, subtracted pixel by pixel in place of the mean.",
        {"patterns": ["*.binaryproto"]},
    )
    pixel_format: Literal["planar", "yuv420sp", "yuv422sp"] = setting(
        "planar",
        PREPROCESSING,
        "Pixel format",
        "How the board receives pictures. YUV loses colour detail, here as there.",
    )
    file_format: Literal["auto", "list", "raw", "text"] = setting(
        "auto",
        SAMPLES,
        "Sample file format",
        "What the sample files hold, where their names do not say: a list of files, raw "
        "tensors, or one tensor of numbers on each line.",
    )
