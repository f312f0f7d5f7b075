"""One conversion's settings. Titles and descriptions here are what forms and docs show."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, PositiveInt

Calibrator = Literal["minmax", "percentile", "kl", "mse"]
Precision = Literal["8", "16", "marked"]
Scheme = Literal["per_tensor", "power_of_two", "per_channel"]

MODEL, SAMPLES, PREPROCESSING, QUANTIZATION, OUTPUT = GROUPS = (
    "Model",
    "Samples",
    "Preprocessing",
    "Quantization",
    "Output",
)


PICTURE_SUFFIXES = (
    ".jpg", ".jpeg", ".png", ".bmp", ".ppm", ".pgm", ".tif", ".tiff", ".webp", ".gif",
    ".jpe", ".jp2", ".pbm", ".pnm", ".ras", ".sr",  # NNIE's mapper takes these too
)  # fmt: skip
TENSOR_SUFFIXES = (".npy", ".npz", ".raw", ".bin")
_SAMPLE_PICKER = {
    "kind": "samples",
    "patterns": [f"*{suffix}" for suffix in (".txt", *TENSOR_SUFFIXES, *PICTURE_SUFFIXES)],
}


def setting(
    default: Any,
    group: str,
    title: str,
    help: str,
    form: dict[str, Any] | None = None,
    **limits: Any,
) -> Any:
    """`form` adds what a type cannot say: labels of choices, a picker's kind and patterns."""
    extra = {"group": group, **(form or {})}
    return Field(default, title=title, description=help, json_schema_extra=extra, **limits)


class Feed(BaseModel):
    """Where one input's data comes from, and how it is prepared."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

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
    raw_type: Literal["float32", "uint8", "int8", "uint16", "int16", "int32"] = setting(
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
    resize: Literal["stretch", "shorter_side", "none"] = setting(
        "stretch",
        PREPROCESSING,
        "Resize",
        "Stretch a picture, scale it until its shorter side fits, or leave it. "
        "The input is then cropped from its centre.",
        {
            "labels": {
                "stretch": "Stretch",
                "shorter_side": "Fit the shorter side",
                "none": "Crop only",
            }
        },
    )
    resize_to: tuple[PositiveInt, ...] | None = setting(
        None,
        PREPROCESSING,
        "Size before the crop",
        "One number, or height and width. By default it is the input's own size.",
        min_length=1,
        max_length=2,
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


class VendorFiles(BaseModel):
    """What a vendor's config asks for beyond the conversion itself. Only dialects set these."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    dialect: Literal["nnie", "tidl_import", "tidl_inference", "tidl_python"] | None = None
    config: Path | None = None
    root: Path | None = None  # the folder that its relative paths were found from
    check_only: bool = False
    log_file: Path | None = None
    trace_format: Literal["nnie", "tidl_fixed", "tidl_padded", "tidl_float"] | None = None
    trace_path: Path | None = None  # NNIE: the folder. TIDL: what each file's name starts with
    io_file: Path | None = None  # a TIDL import writes it, and an inference reads it
    raw_output: Path | None = None
    output_type: str | None = None  # the NumPy type of raw outputs, if not the tensor's own
    output_layout: Literal["NCHW", "NHWC"] = "NCHW"
    # Lines for the pipeline to log, so that they reach the log file and the report.
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Job(Feed):
    """Paths are absolute here. The Feed settings hold for every input that `inputs` leaves out."""

    name: str = setting("main", OUTPUT, "Job name", "Names the job's files.", min_length=1)
    model: Path = setting(
        ...,
        MODEL,
        "Model",
        "An .onnx file or a Caffe .prototxt.",
        {"patterns": ["*.onnx", "*.prototxt"]},
    )
    weights: Path | None = setting(
        None, MODEL, "Weights", "The .caffemodel of a Caffe net.", {"patterns": ["*.caffemodel"]}
    )
    inputs: dict[str, Feed] = setting(
        {}, MODEL, "Inputs", "Settings for single inputs, by name. They override the job's."
    )
    labels: Path | None = setting(
        None,
        SAMPLES,
        "Labels",
        "A classifier's class names, one on each line.",
        {"patterns": ["*.txt", "*.names"]},
    )
    calibration_count: PositiveInt | None = setting(
        None, SAMPLES, "Calibration limit", "Use no more than this many calibration samples."
    )
    sample_count: PositiveInt = setting(
        32, SAMPLES, "Test limit", "Simulate and compare no more than this many test samples."
    )
    target: str | None = setting(
        None, QUANTIZATION, "Target", "A built-in target or a target file. The default is int8."
    )
    precision: Precision = setting(
        "8",
        QUANTIZATION,
        "Precision",
        "Bits of each activation.",
        {"labels": {"8": "8 bits", "16": "16 bits", "marked": "16 bits in layers marked _hp"}},
    )
    calibrator: Calibrator | None = setting(
        None,
        QUANTIZATION,
        "Calibrator",
        "How a range is chosen: the extremes, a percentile, the least KL divergence, "
        "or the least squared error. The default depends on the target.",
        {
            "labels": {
                "minmax": "Minimum and maximum",
                "percentile": "Percentile",
                "kl": "Least KL divergence",
                "mse": "Least squared error",
            }
        },
    )
    percentile: float = setting(
        99.999,
        QUANTIZATION,
        "Percentile",
        "The share of values that the percentile calibrator keeps in range.",
        ge=90,
        le=100,
    )
    output: Path | None = setting(
        None,
        OUTPUT,
        "Compiled file",
        "By default build/NAME.npu in the project's folder.",
        {"kind": "save_file", "patterns": ["*.npu"]},
    )
    log_level: int = setting(
        0,
        OUTPUT,
        "Log level",
        "0 main steps, 1 files and settings, 2 each layer, 3 everything.",
        ge=0,
        le=3,
    )

    outputs: tuple[str, ...] = setting(
        (), MODEL, "Outputs", "Cut the model at these tensors or layers."
    )
    extra_outputs: tuple[str, ...] = setting(
        (), MODEL, "Extra outputs", "Inner tensors or layers to report beside the outputs."
    )
    scale_table: Path | None = setting(
        None,
        SAMPLES,
        "Calibration table",
        "NVIDIA's calibration JSON or a TensorRT cache, in place of calibration samples.",
    )
    toolchain: str | None = setting(
        None,
        QUANTIZATION,
        "Toolchain",
        "For a chip that has several. NVDLA has nvidia, the default, and tengine.",
    )
    scheme: Scheme | None = setting(
        None,
        QUANTIZATION,
        "Weight scales",
        "The default is the target's own.",
        {
            "labels": {
                "per_tensor": "One for each layer",
                "power_of_two": "One for each layer, a power of two",
                "per_channel": "One for each channel",
            }
        },
    )
    weight_bits: int | None = setting(
        None,
        QUANTIZATION,
        "Weight bits",
        "Fewer bits than the stored 8 or 16, on TI's chips.",
        ge=4,
        le=16,
    )
    sparsity: float = setting(
        0.0,
        QUANTIZATION,
        "Sparsity",
        "The share of each dense layer's weights, the smallest, that is set to zero.",
        ge=0,
        le=1,
    )
    wide_inputs: tuple[str, ...] = setting(
        (), QUANTIZATION, "16-bit inputs", "Layers that read 16 bits."
    )
    wide_outputs: tuple[str, ...] = setting(
        (), QUANTIZATION, "16-bit outputs", "Layers that write 16 bits."
    )
    wide_weights: tuple[str, ...] = setting(
        (), QUANTIZATION, "16-bit weights", "Layers whose weights have 16 bits."
    )
    cpu_layers: tuple[str, ...] = setting(
        (), QUANTIZATION, "CPU layers", "Layers to keep on the CPU, in float."
    )
    cpu_types: tuple[str, ...] = setting(
        (), QUANTIZATION, "CPU layer types", "Types of layer to keep on the CPU: MaxPool, Softmax."
    )
    mode: Literal["functional", "chip"] = setting(
        "functional",
        OUTPUT,
        "Mode",
        "Simulate layer by layer, or execute the compiled instructions.",
    )
    batch: PositiveInt = setting(1, OUTPUT, "Batch", "How many samples the chip takes in one call.")
    alignment: PositiveInt | None = setting(
        None, OUTPUT, "Row alignment", "Bytes that each row of a tensor is padded to."
    )
    vendor: VendorFiles = VendorFiles()

    def feed(self, input_name: str) -> Feed:
        """The settings in force for one input."""
        values = {key: getattr(self, key) for key in Feed.model_fields}
        if own := self.inputs.get(input_name):
            values |= {key: getattr(own, key) for key in own.model_fields_set}
        return Feed(**values)
