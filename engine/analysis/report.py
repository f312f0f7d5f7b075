"""The result of a run. Field names are the keys of the command line's JSON."""

from typing import Literal

import msgspec

from engine.analysis.diagnosis.finding import Finding
from engine.net.tuning import Tuning
from engine.profile.result import Profile
from engine.targets.problem import Problem

FAINTEST = 0.05  # boxes down to this score are kept, so that the threshold can be lowered later


class Error(msgspec.Struct, frozen=True):
    """A quantized tensor against its float original, over all samples."""

    cosine: float
    sqnr_db: float  # within +-200, so that JSON can hold "exact" and "no signal"
    largest_error: float


class LayerReport(msgspec.Struct, frozen=True):
    index: int  # its place in Network.layers()
    name: str
    kind: str
    sources: tuple[str, ...]
    placement: Literal["npu", "cpu"]
    reason: str | None  # why it is on the CPU
    tensor: str
    shape: tuple[int, ...]
    coding: str
    # None where the float model has no such tensor.
    accumulated: Error | None = None  # with the error of all layers before it
    alone: Error | None = None  # from exact float inputs

    @property
    def only_moves(self) -> bool:
        """If so, its error alone is that of its input's coding, and no fault of its own."""
        return self.kind in ("reshape", "transpose", "slice", "dequantize", "layout")


class Guess(msgspec.Struct, frozen=True):
    index: int
    label: str
    score: float


class Prediction(msgspec.Struct, frozen=True):
    """A classifier's best classes for one sample."""

    sample: str
    expected: int | None
    expected_label: str | None
    reference: tuple[Guess, ...] = msgspec.field(name="float")
    quantized: tuple[Guess, ...]


class Classification(msgspec.Struct, frozen=True):
    """Shares run from 0 to 1. Top-1 is None unless the samples have labels."""

    predictions: tuple[Prediction, ...]
    agreement: float
    float_top1: float | None
    quantized_top1: float | None


class Box(msgspec.Struct, frozen=True):
    index: int
    label: str
    score: float
    corners: tuple[float, float, float, float]  # left, top, right, bottom, in the picture's pixels


class Said(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one network, float or quantized, makes of one sample. The task says which is filled."""

    boxes: tuple[Box, ...] = ()
    faint_boxes: tuple[Box, ...] = ()  # below the score threshold
    areas: tuple[Guess, ...] = ()  # a mask's classes, scored by their share of the pixels
    picture: bytes | None = None  # a small copy of the mask, as PNG, or of the output, as JPEG
    similar: tuple[Guess, ...] = ()  # other samples, scored by the cosine of their embeddings


class SampleAnswer(msgspec.Struct, frozen=True):
    name: str
    size: tuple[int, int]  # the picture's width and height
    quantized: Said
    reference: Said | None = msgspec.field(default=None, name="float")  # None with no float model
    agreement: float | None = None
    drawn: str | None = None  # the file that shows it


class Answers(msgspec.Struct, frozen=True):
    """Agreement is a share of boxes or of pixels, a cosine of embeddings, or a picture's PSNR."""

    task: str
    score_threshold: float
    samples: tuple[SampleAnswer, ...]
    agreement: float | None  # the mean over the samples


class SampleName(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    picture: str | None  # its file, if it is one
    thumbnail: bytes | None = None  # PNG or JPEG, if it is a picture within another file


class SimulatedSample(msgspec.Struct, frozen=True):
    name: str
    file: str | None  # an .npz of the outputs of the batch that holds it
    top: tuple[Guess, ...] | None
    expected: int | None


class Simulation(msgspec.Struct, frozen=True):
    """The quantized network by itself. The shares are None unless the samples have labels."""

    target: str
    kernels: str
    samples: tuple[SimulatedSample, ...]
    top1: float | None
    top5: float | None
    raw_output: str | None
    answers: Answers | None = None


class Verdict(msgspec.Struct, frozen=True):
    simulates: bool
    vendor_accepts: bool  # the vendor's toolchain takes the model as it is
    npu_segments: int
    cpu_segments: int


class Check(msgspec.Struct, frozen=True):
    model: str
    target: str
    verdicts: Verdict
    problems: tuple[Problem, ...]


class Conversion(Check, frozen=True):
    compiled_file: str | None


class Report(msgspec.Struct, frozen=True):
    job: str
    model: str
    target: str
    kernels: str
    compiled_file: str | None
    samples: tuple[SampleName, ...]
    outputs: dict[str, Error]
    layers: tuple[LayerReport, ...]
    classification: Classification | None
    warnings: tuple[str, ...]
    problems: tuple[Problem, ...] = ()
    verdicts: Verdict | None = None  # None if the network was compiled before
    simulation: Simulation | None = None  # in place of errors, if there is no float model
    mode: Literal["functional", "chip"] = "functional"
    profile: Profile | None = None  # None if nothing was converted
    answers: Answers | None = None  # of a task other than classification, compared with float
    findings: tuple[Finding, ...] = ()  # of the diagnosis
    tuning: Tuning | None = None  # with effort best or precision auto

    @property
    def decoded(self) -> Answers | None:
        """The answers, whether or not there was a float model."""
        return self.simulation.answers if self.simulation else self.answers
