"""What is evaluated, in a form that can be sent to a worker, and how the worker runs it."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from engine.cluster.parcel import Parcel
from engine.errors import InputError
from engine.evaluation.chunks import Chunk
from engine.evaluation.measures.base import Judge, Size
from engine.events import quietly
from engine.files import read_text
from engine.graph.runtime import Arrays, FloatSession, checked_inputs
from engine.graph.values import Shape
from engine.net.decoding import Decoding
from engine.net.network import Network
from engine.net.preprocessing import Preprocessing
from engine.net.program import Program
from engine.plugins.files import use_plugin
from engine.plugins.trust import is_trusted, trusting_all
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator
from engine.vision import Sample, answers_of


class TrustedPlugin:
    """The very text that this process's user trusts, if any. No other is sent to a worker."""

    def __init__(self, path: Path | None) -> None:
        self._parcel, self._place, self.source = Parcel(), "", ""
        if path is not None:
            self.source = read_text(path)
            if not is_trusted(self.source):
                message = "this plug-in is a program, and is not trusted yet: pass --trust-plugins"
                raise InputError(message, path)
            self._place = self._parcel.add(path, self.source.encode())

    @contextmanager
    def allowed(self) -> Iterator[Path | None]:
        """A copy of the file, which may run meanwhile."""
        with self._parcel.unpacked() as folder, trusting_all(bool(self._place)):
            yield folder / self._place if self._place else None


class Reference(NamedTuple):
    """The float model."""

    onnx: bytes
    rounds: bool  # as `Model.rounds`


@dataclass(frozen=True)
class Subject:
    """At least one of `reference` and `quantized` is there."""

    reference: Reference | None
    quantized: Network | Program | None  # a Program runs in chip mode
    target: str | None
    inputs: dict[str, tuple[Shape, Any]]  # with their NumPy types
    preprocessing: dict[str, Preprocessing]
    decoding: Decoding
    labels: tuple[str, ...]
    plugin: TrustedPlugin

    @property
    def shapes(self) -> dict[str, Shape]:
        return {name: shape for name, (shape, _) in self.inputs.items()}


def wake() -> None:
    """A worker that is sent this imports what it will need, while the model is still converted."""


class Examined(NamedTuple):
    outcomes: list[Any]  # one for each item
    key: bytes | None  # the chunk's. Only with one are float's answers given too
    float_answers: bytes


class Examiner:
    """Runs both networks on a chunk, and has their answers judged.

    It uses one thread, so that no result can depend on the number of workers.
    """

    def __init__(self, subject: Subject, judge: Judge) -> None:
        self._subject, self._judge = subject, judge
        with subject.plugin.allowed() as path, quietly():
            use_plugin(path)
        self._float: FloatSession | None = None  # made when an answer is not known already
        self._quantized: ChipSimulator | Simulator | None = None
        if isinstance(subject.quantized, Program):
            self._quantized = ChipSimulator(subject.quantized)
        elif subject.quantized is not None:
            self._quantized = Simulator(subject.quantized)

    def __call__(self, chunk: Chunk) -> Examined:
        known = iter(pickle.loads(chunk.float_answers) if chunk.float_answers else ())
        outcomes, truths, kept = [], iter(chunk.truths), []
        for sample in chunk.samples(self._subject.shapes, self._subject.preprocessing):
            references = next(known, None) or self._in_float(sample)
            answers = self._in_codes(sample)
            if chunk.key:
                kept.append(references)
            sizes: list[Size | None] = [(p.width, p.height) for p in sample.placements]
            sizes = sizes or [None] * len(sample.items)
            # A network that is alone is judged against itself.
            sides = references or answers, answers or references
            for reference, quantized, size in zip(*sides, sizes, strict=True):
                outcomes.append(self._judge(reference, quantized, next(truths), size))
        return Examined(outcomes, chunk.key, pickle.dumps(kept))

    def _in_float(self, sample: Sample) -> list[Any]:
        if self._subject.reference is None:
            return []
        content, rounds = self._subject.reference
        self._float = self._float or FloatSession(content, threads=1, optimize=not rounds)
        inputs = checked_inputs(sample.inputs, self._subject.inputs)
        return self._answers(self._float.run(inputs), sample)

    def _in_codes(self, sample: Sample) -> list[Any]:
        return self._answers(self._quantized.run(sample.inputs), sample) if self._quantized else []

    def _answers(self, outputs: Arrays, sample: Sample) -> list[Any]:
        if self._subject.decoding.task not in ("tensors", "picture"):
            return answers_of(self._subject.decoding, outputs, sample)
        by_row = [
            n for n, v in outputs.items() if sample.batch > 1 and v.shape[:1] == (sample.batch,)
        ]
        return [
            outputs | {name: outputs[name][row] for name in by_row}
            for row in range(len(sample.items))
        ]
