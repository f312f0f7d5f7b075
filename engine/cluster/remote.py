"""The workers of a Dask cluster that is running already. Only its scheduler is contacted."""

import pickle
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError

from engine.cluster.edition import edition
from engine.cluster.workers import ClusterLost, Pending, Setup, WorkerCrashed, Workers, apply_setup
from engine.errors import InputError
from engine.events import counted, log

PATIENCE_SECONDS = 20
_one_at_a_time = threading.Lock()  # plug-ins and the log belong to the whole process


class DaskWorkers(Workers):
    share_files = False

    def __init__(self, address: str) -> None:
        if not address.strip():  # Dask would start a cluster of its own
            raise InputError("the scheduler's address is empty: write it as tcp://HOST:PORT")
        self._address = address
        self._running: list[tuple[str, Future]] = []
        try:
            self._client = Client(
                address, timeout=PATIENCE_SECONDS, set_as_default=False, direct_to_workers=False
            )
        except (OSError, ValueError) as error:
            raise ClusterLost(f"no Dask scheduler answers at {address}: {error}") from None
        try:
            self._inspect()
        except BaseException:
            self.close()
            raise

    def _inspect(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise ClusterLost(f"the scheduler at {self._address} has no workers") from None
        home = edition.__module__
        # Imported there, so that a worker with no NPU Studio fails in the call, and says so.
        found = self._client.run(lambda: import_module(home).edition(), on_error="return")
        if others := [address for address, theirs in found.items() if theirs != edition()]:
            raise ClusterLost(f"install this very version of NPU Studio on {', '.join(others)}")
        if any(threads > 1 for threads in self._client.nthreads().values()):
            log.warning("Each Dask worker uses one thread: start more, with --nthreads 1")
        self.count = len(found)
        log.info("Using %s at %s", counted(len(found), "worker"), self._address)

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Pending:
        return self._submit(_call, _sealed((task, arguments)))

    def _submitter(self, setup: Setup) -> Callable[[Any], Pending]:
        # The result of a task, and not scattered data, which would be lost with its worker.
        held = self._start(bytes, _sealed(setup.make))
        return lambda part: self._submit(_apply, setup.key, held, _sealed(part))

    def _submit(self, task: Callable[..., Any], *arguments: Any) -> Pending:
        """Left to itself, Dask would send every part to the one worker that holds the setup."""
        with self._reporting():
            addresses = list(self._client.nthreads())
        self.count = len(addresses) or 1
        self._running = [(address, f) for address, f in self._running if not f.done()]
        loads = Counter(address for address, _ in self._running)
        idlest = min(addresses, key=lambda address: loads[address], default="")
        wish = {"workers": [idlest], "allow_other_workers": True} if idlest else {}
        future = self._start(task, *arguments, **wish)
        self._running.append((idlest, future))
        return Pending(partial(self._result, future), future.release)

    def _start(self, task: Callable[..., Any], *arguments: Any, **wish: Any) -> Future:
        with self._reporting(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(task, *arguments, pure=False, **wish)

    def _result(self, future: Future) -> Any:
        with self._reporting():
            result, error = pickle.loads(future.result())
        if error is not None:
            raise InputError(*error)
        return result

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            raise WorkerCrashed from None
        except Exception as error:
            lost = isinstance(error, CancelledError | ClosedClientError | ConnectionError)
            if lost or self._client.status != "running":
                raise ClusterLost(f"the scheduler at {self._address} no longer answers") from None
            raise

    def close(self) -> None:
        self._client.close()


def _sealed(value: Any) -> bytes:
    """So that Dask does not search it for tasks, and the scheduler does not unpack it."""
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def _call(sealed: bytes) -> bytes:
    task, arguments = pickle.loads(sealed)
    return _outcome(task, *arguments)


def _apply(key: str, make: bytes, part: bytes) -> bytes:
    return _outcome(apply_setup, Setup(key, lambda: pickle.loads(make)()), pickle.loads(part))


def _outcome(task: Callable[..., Any], *arguments: Any) -> bytes:
    try:
        with _one_at_a_time:
            return _sealed((task(*arguments), None))
    except InputError as error:  # a path of one system cannot be unpickled on another
        return _sealed((None, (error.message, error.file and str(error.file), *error.args[2:])))
