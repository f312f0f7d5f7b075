"""What every kind of worker offers. Tasks and their arguments must pickle."""

import uuid
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

from engine.errors import InputError

Part = TypeVar("Part")
Result = TypeVar("Result")

_PARTS_AHEAD = 3  # for each worker: enough that none waits, and few enough for flat memory


class WorkerCrashed(InputError):
    """One task keeps ending the process that runs it. Other tasks can go on."""

    def __init__(self, *_: object) -> None:
        super().__init__("the worker process stopped unexpectedly, perhaps for lack of memory")


class ClusterLost(InputError):
    """No task can go on."""


class Pending(NamedTuple):
    result: Callable[[], Any]  # waits for it, or raises what the task raised
    cancel: Callable[[], object]


class Setup(NamedTuple):
    """Makes the function that a worker applies to many parts. It may be large and slow."""

    key: str
    make: Callable[[], Callable[[Any], Any]] | None  # None for a worker that has it already


_made: dict[str, Callable[[Any], Any]] = {}  # the last one only


def apply_setup(setup: Setup, part: Any) -> Any:
    if setup.key not in _made:
        assert setup.make is not None
        _made.clear()
        _made[setup.key] = setup.make()
    return _made[setup.key](part)


class Workers(ABC):
    count: int
    share_files: bool  # whether a path means the same file to them

    @abstractmethod
    def submit(self, task: Callable[..., Any], *arguments: Any) -> Pending: ...

    @abstractmethod
    def _submitter(self, setup: Setup) -> Callable[[Any], Pending]:
        """Submits `apply_setup` for a part, and sends the setup to each worker only once."""

    def map(
        self, make: Callable[[], Callable[[Part], Result]], parts: Iterable[Part]
    ) -> Generator[Result, None, None]:
        """`make()(part)` for each part, in order. Parts are taken only a little ahead."""
        submit = self._submitter(Setup(uuid.uuid4().hex, make))
        waiting: deque[Pending] = deque()
        try:
            for part in parts:
                waiting.append(submit(part))
                if len(waiting) >= _PARTS_AHEAD * self.count:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            for pending in waiting:
                pending.cancel()

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class InProcess(Workers):
    """Does each task in the caller's own thread, when its result is asked for."""

    count = 1
    share_files = True

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Pending:
        return Pending(partial(task, *arguments), lambda: None)

    def _submitter(self, setup: Setup) -> Callable[[Any], Pending]:
        assert setup.make is not None
        return partial(self.submit, setup.make())

    def close(self) -> None:
        """It holds nothing."""
