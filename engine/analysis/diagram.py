"""Boxes and arrows as plain data, which a window can hold without loading ONNX."""

from typing import Literal

import msgspec


class Box(msgspec.Struct, frozen=True):
    name: str
    kind: str
    role: Literal["input", "output", "source", "npu", "cpu"]
    detail: str = ""  # such as "3×3 /2"
    sources: tuple[str, ...] = ()
    layer: int | None = None  # its index in a report
    reason: str = ""  # why it is on the CPU, where no report says so


class Arrow(msgspec.Struct, frozen=True):
    start: int  # an index into the boxes
    end: int
    shape: tuple[int, ...] | None


class Outline(msgspec.Struct, frozen=True):
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]
