"""What the checker finds. This module is light, so that a window can import it."""

from typing import Literal

import msgspec

Severity = Literal["error", "warning", "note"]


class Problem(msgspec.Struct, frozen=True):
    layer: str  # in the source's words; empty if it concerns the whole network
    severity: Severity
    message: str
    fix: str
    line: int | None = None
    file: str = ""


class Verdicts(msgspec.Struct, frozen=True):
    simulates: bool  # every layer can run here, on one side or the other
    vendor_accepts: bool  # the vendor's toolchain takes the model as it is
    problems: list[Problem]  # errors first, and then in the order of the layers
    cpu_reasons: dict[str, str]  # by source layer
    npu_segments: int
    cpu_segments: int
