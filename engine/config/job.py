"""One conversion's settings."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveInt

from engine.config.evaluation import EvaluationSettings
from engine.config.feed import Feed
from engine.config.quantization import Quantization
from engine.config.setting import MODEL, OUTPUT, SAMPLES, setting
from engine.config.task import Task


class VendorFiles(BaseModel):
    """What a vendor's config asks for beyond the conversion itself. Only dialects set these."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    dialect: Literal["nnie", "tidl_import", "tidl_inference", "tidl_python"] | None = None
    config: Path | None = None
    root: Path | None = None  # the folder that its relative paths were found from
    draws: bool = False  # the answers are written as pictures, whoever starts the run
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


class Job(EvaluationSettings, Task, Quantization, Feed):
    """Paths are absolute here. The Feed settings hold for every input that `inputs` leaves out."""

    name: str = setting("main", OUTPUT, "Job name", "Names the job's files.", min_length=1)
    model: Path = setting(
        ...,
        MODEL,
        "Model",
        "An .onnx, .tflite, .pb or .tmfile file, or a Caffe .prototxt.",
        {"patterns": ["*.onnx", "*.prototxt", "*.tflite", "*.pb", "*.tmfile"]},
    )
    weights: Path | None = setting(
        None, MODEL, "Weights", "The .caffemodel of a Caffe net.", {"patterns": ["*.caffemodel"]}
    )
    plugins: Path | None = setting(
        None,
        MODEL,
        "Plug-in",
        "A Python file that defines custom layers. It runs only once you trust it.",
        {"patterns": ["*.py"]},
    )
    inputs: dict[str, Feed] = setting(
        {}, MODEL, "Inputs", "Settings for single inputs, by name. They override the job's."
    )
    labels: Path | None = setting(
        None,
        SAMPLES,
        "Labels",
        "The class names, one on each line.",
        {"patterns": ["*.txt", "*.names"]},
    )
    calibration_count: PositiveInt | None = setting(
        None, SAMPLES, "Calibration limit", "Use no more than this many calibration samples."
    )
    sample_count: PositiveInt = setting(
        32, SAMPLES, "Test limit", "Simulate and compare no more than this many test samples."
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

    constants: tuple[str, ...] = setting(
        (),
        MODEL,
        "Constant inputs",
        "Inputs of an ONNX model that hold one fixed number: sr=16000.",
    )
    start_at: tuple[str, ...] = setting(
        (), MODEL, "Start at", "Tensors or layers whose results become the network's inputs."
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
    mode: Literal["functional", "chip"] = setting(
        "functional",
        OUTPUT,
        "Mode",
        "Simulate layer by layer, or execute the compiled instructions.",
    )
    batch: int = setting(
        1, OUTPUT, "Batch", "How many samples the chip takes in one call.", ge=1, le=4096
    )
    alignment: int | None = setting(
        None,
        OUTPUT,
        "Row alignment",
        "Bytes that each row of a tensor is padded to.",
        ge=1,
        le=4096,
    )
    vendor: VendorFiles = VendorFiles()

    def feed(self, input_name: str) -> Feed:
        """The settings in force for one input."""
        values = {key: getattr(self, key) for key in Feed.model_fields}
        if own := self.inputs.get(input_name):
            values |= {key: getattr(own, key) for key in own.model_fields_set}
        return Feed(**values)
