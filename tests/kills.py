"""Kill saving and converting at random moments: python -m tests.kills [WORK...] --count N

A child saves two versions by turns until it dies. Every other child is killed after a random time,
and the rest at a random line of the code that writes, which a timer would seldom hit.
"""

import argparse
import itertools
import logging
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from engine import files
from engine.config.vendor import VendorConfig
from engine.history import runs_of
from engine.history.places import history_folder
from engine.pipeline import convert_job, run_job
from engine.project import Project, open_job
from tests.scored_projects import write_classifier

_IMPORT = """inputNetFile = net.onnx
modelType = 2
inData = test.txt
outputNetFile = build/tidl_net.bin
outputParamsFile = build/tidl_io_
"""
_WRITING = ("write_atomically", "_replace", "_remove_drafts", "save_edit", "one_at_a_time")
_WAITING_SECONDS = 120


def save_project(folder, turn):
    project = Project.open(folder)
    project.set_value(None, "mean", 100 + turn)
    project.save()


def save_config(folder, turn):
    config = VendorConfig.read(folder / "import.txt")
    config.set_value("numParamBits", 7 + turn)
    config.save()


def run(folder, turn):
    run_job(open_job(folder, None, {"mean": str(100 + turn)}))


def import_for_tidl(folder, turn):
    convert_job(open_job(folder / "import.txt", None, {"numParamBits": str(7 + turn)}))


# The work, the files that must stay whole, and about how many lines of writing a turn takes.
WORKS = {
    "project": (save_project, ["project.toml"], 45),
    "config": (save_config, ["import.txt"], 45),
    "run": (run, ["build/main.npu"], 60),
    "import": (import_for_tidl, ["build/tidl_net.bin", "build/tidl_io_1.bin"], 130),
}


def survive(name, count, seed, folder):
    """Raises at the first loss. Counts the kills, and those that cut a write short."""
    work, kept, lines = WORKS[name]
    write_classifier(folder, count=2)
    (folder / "import.txt").write_text(_IMPORT, encoding="utf-8")
    good, rng, counts = set(), random.Random(f"{name} {seed}"), Counter()
    for turn in (0, 1):
        started = time.monotonic()
        work(folder, turn)
        good |= {(file, (folder / file).read_bytes()) for file in kept}
    seconds = time.monotonic() - started
    for number in range(count):
        drafts = _drafts(folder)
        if number % 2:
            _kill(name, folder, None, rng.uniform(0, 3 * seconds))
        else:
            _kill(name, folder, rng.randrange(2 * lines), None)
        for file in kept:
            assert (file, (folder / file).read_bytes()) in good, f"kill {number} damaged {file}"
        _check_history(folder)
        left = _drafts(folder)
        assert len(left) == len({draft.parent for draft in left}), f"drafts pile up: {left}"
        counts.update(kills=1, in_a_write=bool(left - drafts))
    for turn in (0, 1):
        files._remove_drafts.cache_clear()  # as in a new process
        work(folder, turn)
    assert not _drafts(folder), "the next save left a draft behind"
    return counts


def _drafts(folder):
    return set(folder.rglob("*.part"))


def _check_history(folder):
    job = open_job(folder)
    records = list(history_folder(job).glob("*.json"))
    assert len(runs_of(job, len(records))) == len(records), "a run's record is damaged"


def _kill(name, folder, line, seconds):
    context = _context()
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_work_for_ever, args=(name, folder, line, sender))
    child.start()
    sender.close()
    try:
        assert receiver.poll(_WAITING_SECONDS), "the child did not start"
        child.join(_WAITING_SECONDS if seconds is None else seconds)
        assert seconds is not None or child.exitcode is not None, "the child is stuck"
    finally:
        child.kill()
        child.join()
        receiver.close()
    assert child.exitcode != 1, "the child failed on what an earlier kill had left"


def _context():
    """A fork server spares each child the imports, where the system has one."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["engine.pipeline", "tests.scored_projects", "filelock"])
    return context


def _work_for_ever(name, folder, line, sender):
    logging.disable(logging.WARNING)
    work, turns = WORKS[name][0], itertools.cycle((0, 1))
    if line is None:
        work(folder, next(turns))  # the first turn is mostly loading
    else:
        sys.settrace(_dying_at(line))
    sender.send("working")
    for turn in turns:
        work(folder, turn)


def _dying_at(line):
    passed = itertools.count()

    def step(frame, event, _):
        if event == "line" and next(passed) == line:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return step

    def enter(frame, event, _):
        code = frame.f_code
        return step if code.co_filename == files.__file__ and code.co_name in _WRITING else None

    return enter


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.kills", description=__doc__)
    parser.add_argument("works", nargs="*", metavar="WORK", help=", ".join(WORKS))
    parser.add_argument("--count", type=int, default=20, help="kills of each work")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.works) - set(WORKS):
        parser.error(f"{', '.join(unknown)}: the works are {', '.join(WORKS)}")
    logging.disable(logging.WARNING)
    os.environ["NPU_STUDIO_STATISTICS"] = "off"
    for name in options.works or WORKS:
        with tempfile.TemporaryDirectory() as folder:
            counts = survive(name, options.count, options.seed, Path(folder))
        print(f"{name}: {counts['kills']} kills survived, {counts['in_a_write']} in a write")


if __name__ == "__main__":
    main()
