"""Running a subject's cases, and telling a refusal from a failure.

A subject is a module in `subjects/` with a function `case(rng, folder)`. It writes a damaged input
into the empty folder and uses it as a user would. Returning is a result and an `InputError` is a
refusal. Anything else is a failure: another exception, a crash, or running out of time or memory.
"""

import faulthandler
import importlib
import logging
import multiprocessing
import random
import signal
import sys
import tempfile
import traceback
import warnings
from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError

SUBJECTS = sorted(path.stem for path in (Path(__file__).parent / "subjects").glob("[!_]*.py"))

MEMORY_BYTES = 2 * 2**30
CPU_SECONDS = 20
_WAITING_SECONDS = 300  # catches a case that is blocked, and so spends no CPU time


class Outcome(NamedTuple):
    seed: int
    kind: str  # "result", "refusal" or "failure"
    cause: str = ""  # alike for failures that have one origin
    details: str = ""


def run_case(subject, seed, folder):
    """One case in this process, with no limits."""
    try:
        _module(subject).case(random.Random(f"{subject} {seed}"), folder)
    except InputError as error:
        return Outcome(seed, "refusal", details=str(error))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = ([each for each in frames if "engine" in Path(each.filename).parts] or frames)[-1]
        cause = f"{type(error).__name__} at {last.filename}:{last.lineno}: {last.name}"
        return Outcome(seed, "failure", cause, traceback.format_exc())
    return Outcome(seed, "result")


def run_cases(subject, seeds, keep=None, seconds=CPU_SECONDS):
    """The outcome of each seed, from a child process that is replaced whenever it dies."""
    _module(subject)  # if that fails, every child would
    context = multiprocessing.get_context("spawn")
    while seeds:
        receiver, sender = context.Pipe(duplex=False)
        with receiver, tempfile.TemporaryDirectory() as scratch:
            arguments = (subject, seeds, scratch, keep, seconds, sender)
            child = context.Process(target=_work, args=arguments)
            child.start()
            sender.close()
            try:
                while seeds:
                    if not receiver.poll(_WAITING_SECONDS):
                        child.kill()
                    yield receiver.recv()
                    seeds = seeds[1:]
            except EOFError:
                child.join()
                yield Outcome(seeds[0], "failure", _cause_of_death(child.exitcode))
                seeds = seeds[1:]
            finally:
                child.kill()
                child.join()


def _module(subject):
    return importlib.import_module(f"tests.fuzzing.subjects.{subject}")


def _cause_of_death(status):
    if sys.platform != "win32" and status == -signal.SIGPROF:
        return "it ran out of CPU time"
    return f"the process ended with status {status}"


def _work(subject, seeds, scratch, keep, seconds, sender):
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGPROF, all_threads=False, chain=True)
    _module(subject)
    for seed in seeds:
        _renew_limits(seconds)
        with tempfile.TemporaryDirectory(dir=scratch) as temporary:
            folder = Path(temporary) if keep is None else keep / f"{subject}-{seed}"
            folder.mkdir(parents=True, exist_ok=True)
            sender.send(run_case(subject, seed, folder))


def _renew_limits(seconds):
    """Windows has neither limit. The timer's signal ends the process even inside native code."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        signal.setitimer(signal.ITIMER_PROF, seconds)
