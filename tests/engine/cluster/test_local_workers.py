import operator
import os
import subprocess
import sys
from functools import partial

import pytest

from engine import InputError
from engine.cluster import InProcess, WorkerCrashed, open_workers
from engine.cluster.parcel import Parcel
from engine.files import read_bytes

DOUBLING = partial(partial, operator.mul, 2)


def test_a_crash_costs_only_its_own_task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pickle.py").write_text("open('ran', 'w')")  # must not pose as the module
    with open_workers(2) as workers:
        fatal = workers.submit(os._exit, 1)
        assert list(workers.map(DOUBLING, range(50))) == list(range(0, 100, 2))
        with pytest.raises(WorkerCrashed):
            fatal.result()
        with pytest.raises(InputError, match="no such file"):
            workers.submit(read_bytes, tmp_path / "absent").result()
        assert workers.submit(os.getpid).result() != os.getpid()
    assert not (tmp_path / "ran").exists()


def test_busy_workers_end_with_a_killed_parent():
    script = (
        "import os, time; from engine.cluster import open_workers; w = open_workers(1);"
        "w.submit(os.getpid).result(); w.submit(time.sleep, 600); time.sleep(0.2); os._exit(0)"
    )
    # The pipe closes only when the worker, which shares it, has ended too.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == 0


def test_parts_are_taken_only_a_little_ahead():
    parts = iter(range(1000))
    assert next(InProcess().map(DOUBLING, parts)) == 0
    assert next(parts) < 10


def test_a_parcel_keeps_neighbours_together_and_errors_name_the_originals(tmp_path):
    parcel = Parcel()
    first = parcel.add(tmp_path / "a" / "net.onnx", b"graph")
    parcel.add(tmp_path / "a" / ".." / "weights", b"numbers")
    missing = parcel.add(tmp_path / "mean", None)
    with pytest.raises(InputError) as raised, parcel.unpacked() as folder:
        assert read_bytes((folder / first).parent.parent / "weights") == b"numbers"
        read_bytes(folder / missing)
    assert raised.value.file == tmp_path / "mean"
    assert not folder.exists()


def test_an_empty_address_starts_no_cluster():
    with pytest.raises(InputError, match="address is empty"):
        open_workers(scheduler=" ")
