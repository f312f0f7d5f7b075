"""The result of setting dumps against the simulator. Field names are the keys of the JSON."""

from typing import Literal

import msgspec

from engine.analysis.report import Error

# Two 8-bit runs that round differently agree to about 30 dB. This is a cosine of 0.995.
DIVERGES_DB = 20.0

How = Literal["user", "name", "shape", "order", "agreement"]
Verdict = Literal["identical", "close", "diverges"]


class Pair(msgspec.Struct, frozen=True):
    file: str
    layer: str
    index: int | None  # the layer's place in Network.layers(); None for an input that has none
    shape: tuple[int, ...]
    how: How
    verdict: Verdict
    error: Error
    equal_codes: float | None  # a share from 0 to 1; None where the file holds no codes
    note: str  # how the file was read, where that was not plain
    choices: tuple[str, ...]  # the layers that are of the file's size


class Unpaired(msgspec.Struct, frozen=True):
    file: str
    reason: str
    choices: tuple[str, ...] = ()


class Divergence(msgspec.Struct, frozen=True):
    layer: str
    file: str
    hint: str  # empty where no cause is evident


class BoardReport(msgspec.Struct, frozen=True):
    folder: str
    samples: tuple[str, ...]  # the test samples, then the calibration samples
    sample: int
    sample_choice: Literal["given", "found", "assumed"]
    pairs: tuple[Pair, ...]  # in running order
    unpaired: tuple[Unpaired, ...]
    ignored: tuple[str, ...]  # weights, and files that are no dumps
    first_divergence: Divergence | None
