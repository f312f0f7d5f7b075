"""The float model's answers, kept so that the next row of a sweep need not compute them again."""

import hashlib
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import IO

from engine.evaluation.chunks import Chunk
from engine.evaluation.subject import Subject

MOST_BYTES = 2**31  # chunks past this are computed for every row


class FloatAnswers:
    """Those of one model, in a file that the system deletes however the process ends.

    Workers pack and unpack them. Here they are only bytes, under a digest of their samples.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._origin: object = None
        self._places: dict[bytes, tuple[int, int]] = {}
        self._end = 0

    def turn_to(self, subject: Subject) -> None:
        """Forget all, unless this subject's float answers are those of the last."""
        origin = subject.reference, subject.preprocessing, subject.decoding, subject.plugin.source
        if origin != self._origin:
            self._origin, self._places, self._end = origin, {}, 0

    def completed(self, chunk: Chunk) -> Chunk:
        """With its answers, or else with a key that asks for them."""
        key = hashlib.sha256(pickle.dumps(chunk.runs)).digest()
        if key not in self._places:
            return replace(chunk, key=key)
        start, size = self._places[key]
        self._file.seek(start)
        return replace(chunk, float_answers=self._file.read(size))

    def put(self, key: bytes, answers: bytes) -> None:
        if self._end + len(answers) <= MOST_BYTES:
            with suppress(OSError):  # a full disk costs only time
                self._file.seek(self._end)
                if self._file.write(answers) == len(answers):
                    self._places[key] = self._end, len(answers)
                    self._end += len(answers)


@contextmanager
def keeping_float_answers() -> Iterator[FloatAnswers]:
    with tempfile.TemporaryFile(buffering=0) as file:
        yield FloatAnswers(file)
