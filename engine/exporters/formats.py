"""The formats, and what each suits and needs. Light, so that a window can import it."""

import re
from dataclasses import dataclass
from pathlib import Path

from engine.config.fields import did_you_mean
from engine.errors import InputError
from engine.targets.target import Target


@dataclass(frozen=True)
class Format:
    name: str  # also that of its module in this package
    title: str
    summary: str
    arithmetics: tuple[str, ...] = ()  # of the targets that it suits; none stands for all
    toolchain: str | None = None  # that a target with several must be used with
    needs_model: bool = False  # the float model, which a compiled file does not hold
    suffix: str | None = None  # a path that ends so gets the one file, and no bundle

    def objection(self, target: Target) -> str | None:
        """Why a network for this target cannot be written so."""
        if self.arithmetics and target.arithmetic not in self.arithmetics:
            return (
                f"the {self.name} format needs a target whose arithmetic is "
                f"{' or '.join(self.arithmetics)}, and that of {target.name} is {target.arithmetic}"
            )
        if self.toolchain and target.toolchain not in (None, self.toolchain):
            return (
                f"the {self.name} format needs the {self.toolchain} toolchain, and this network "
                f"is for {target.name} with {target.toolchain}"
            )
        return None


@dataclass(frozen=True)
class Routes:
    chip: str  # its title
    formats: list[Format]  # the chip's own first


_LINEAR = ("litert", "tidl", "nvdla")

# A chip's own route comes before those that suit many.
_ALL = (
    Format(
        "nnie",
        "NNIE mapper bundle",
        "A Caffe model with its .cfg, image list and mean file, for HiSilicon's mapper.",
        ("nnie",),
        needs_model=True,
    ),
    Format(
        "tidl",
        "TIDL bundle",
        "ONNX with import and inference configs and Python options, for TI's tools.",
        ("tidl",),
        needs_model=True,
    ),
    Format(
        "nvdla",
        "NVDLA compiler bundle",
        "A Caffe model with its calibration table, for NVIDIA's compiler.",
        ("nvdla",),
        toolchain="nvidia",
        needs_model=True,
    ),
    Format(
        "tmfile",
        "Tengine model",
        "An int8 .tmfile for Tengine's NVDLA back end.",
        ("nvdla",),
        toolchain="tengine",
        needs_model=True,
        suffix=".tmfile",
    ),
    Format(
        "tflite",
        "Integer TFLite model",
        "A fully integer .tflite, for LiteRT and for Arm's Vela compiler.",
        ("litert",),
        suffix=".tflite",
    ),
    Format(
        "onnx",
        "QDQ ONNX model",
        "ONNX with these scales and weights. Layers on the CPU stay in float.",
        _LINEAR,
        suffix=".onnx",
    ),
    Format(
        "c",
        "C source",
        "C99 with one static arena, no malloc and no dependencies.",
        _LINEAR,
    ),
    Format(
        "openvx",
        "OpenVX application",
        "A C application that builds the graph: preprocess, network, post-process.",
        _LINEAR,
    ),
    Format(
        "caffe",
        "Float Caffe model",
        "A prototxt and a caffemodel, with no quantization.",
        needs_model=True,
    ),
)
FORMATS = {each.name: each for each in _ALL}


def find_format(name: object) -> Format:
    if found := FORMATS.get(str(name).lower()):
        return found
    raise InputError(
        f"unknown format '{name}': use {', '.join(FORMATS)}.{did_you_mean(str(name), FORMATS)}"
    )


def formats_for(target: Target) -> list[Format]:
    """The chip's own route first."""
    return [each for each in _ALL if each.objection(target) is None]


def format_of_file(path: Path) -> str | None:
    """The format that is written as a lone file with this suffix."""
    return next((each.name for each in _ALL if each.suffix == path.suffix.lower()), None)


def bundle_name(job: str, format: Format) -> str:
    """With no sign that a file system or a Makefile would trip on."""
    return re.sub(r"[^\w-]", "_", f"{job}-{format.name}")
