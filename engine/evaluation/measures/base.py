"""What every measure does. Workers reduce two answers to a small outcome, and it tallies those."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from engine.config.job import Job
from engine.evaluation.result import Agreement, Change, Effect, Metric, Task
from engine.vision import Item

Size = tuple[int, int]  # a picture's width and height
Judge = Callable[[Any, Any, Any, Size | None], Any]  # float's answer, the other, the truth


@dataclass(frozen=True)
class SampleSet:
    job: Job
    items: Sequence[Item]  # all of them, since the ground truth speaks of all
    count: int  # how many, from the first, are evaluated
    labels: Sequence[str]
    may_shift: bool  # no label_offset is stated, so the classes may be numbered otherwise


class Measure(ABC):
    task: ClassVar[Task]
    judge: Judge  # runs on workers, so it must pickle

    def __init__(self, test: SampleSet) -> None:
        self.test = test
        self.labelled = 0
        self.changed: list[Change] = []

    def truth(self, place: int) -> Any:
        """What the judge is told about a sample."""
        return None

    @abstractmethod
    def add(self, place: int, outcome: Any) -> None:
        """Called for each sample, in order."""

    @abstractmethod
    def metrics(self) -> dict[str, Metric]:
        """Called once, after the last sample. Empty without ground truth."""

    @abstractmethod
    def agreement(self) -> dict[str, Agreement]: ...

    def note_change(
        self, place: int, gain: float, expected: str | None, reference: str, quantized: str
    ) -> None:
        item = self.test.items[place]
        picture = None if item.picture is None else str(item.picture)
        self.changed.append(
            Change(item.name, picture, effect_of(gain), expected, reference, quantized)
        )


def effect_of(gain: float) -> Effect:
    return "better" if gain > 0 else "worse" if gain < 0 else "different"
