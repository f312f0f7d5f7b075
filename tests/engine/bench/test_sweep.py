import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from engine.bench.cells import cells_of, open_jobs
from engine.bench.converting import Order, convert
from engine.bench.row import read_rows
from engine.bench.sweep import sweep
from engine.cluster import InProcess, open_workers
from engine.evaluation import float_answers
from engine.evaluation.subject import Examiner
from engine.events import watching_progress
from engine.plugins.trust import trusting_all
from tests.onnx_files import write_onnx
from tests.scored_projects import GRAPH, WEIGHTS, write_classifier

TARGETS = ["int8", "tda4vm", "nvdla-small"]
PLUGIN = """
from pathlib import Path
from engine.plugins import CustomLayer
Path({mark!r}).touch()

class Same(CustomLayer):
    def shapes(self, inputs):
        return [inputs[0].shape]

    def run(self, inputs):
        return [inputs[0]]
"""
# Dask's own command, in a process that may connect to nothing but this computer.
DASK = """
import sys
def allow_only_loopback(event, arguments):
    if event in ("socket.connect", "socket.bind") and arguments[1][0] != "127.0.0.1":
        raise RuntimeError(f"{event} to {arguments[1]}")
sys.addaudithook(allow_only_loopback)
from dask.__main__ import main
main()
"""
PRIVATE = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Counting(InProcess):
    def __init__(self, interrupt_at=None):
        self.converted, self.interrupt_at = [], interrupt_at

    def submit(self, task, *arguments):
        if task is convert:
            if len(self.converted) == self.interrupt_at:
                raise KeyboardInterrupt
            self.converted.append(arguments[0].target)
        return super().submit(task, *arguments)


def cells(folder, targets=TARGETS, **settings):
    return cells_of(list(open_jobs([folder], None, settings)), targets)


def with_plugin(folder, count=20):
    write_classifier(folder, count, settings="plugins = 'same.py'")
    (folder / "same.py").write_text(PLUGIN.format(mark=str(folder / "ran")))
    graph = GRAPH.replace("flat = Flatten(x)", "same = own.Same(x)\nflat = Flatten(same)")
    write_onnx(folder / "net.onnx", graph, weights={"w": WEIGHTS}, domains=["own"])


def test_a_sweep_goes_on_where_it_stopped_and_redoes_what_changed(tmp_path):
    project, out = tmp_path / "project", tmp_path / "out"
    write_classifier(project, 20)
    with pytest.raises(KeyboardInterrupt):
        sweep(cells(project), out, Counting(interrupt_at=2))
    assert [row.target for row in read_rows(out / "bench.json")] == TARGETS[:2]
    rows = sweep(cells(project), out, workers := Counting())
    assert workers.converted == TARGETS[2:]
    assert sweep(cells(project), out, workers := Counting(), resume=False) == rows
    assert workers.converted == TARGETS

    shutil.copy(project / "pictures" / "图 0.png", project / "pictures" / "图 19.png")
    for settings in ({}, {"calibrator": "minmax"}):
        sweep(cells(project, ["int8"], **settings), out, workers := Counting())
        assert workers.converted == ["int8"]


@pytest.mark.parametrize(("room", "runs"), [(2**20, 3 * 20), (0, 6 * 20)])
def test_rows_share_a_float_run_only_if_it_is_the_same(room, runs, tmp_path, monkeypatch):
    write_classifier(project := tmp_path / "project", 20)
    write_onnx(other := project / "other.onnx", GRAPH, weights={"w": WEIGHTS[::-1]})
    variants = {}, {"mean": "100"}, {"mean": "100", "model": other}
    plan = [cell for settings in variants for cell in cells(project, TARGETS[:2], **settings)]
    apart = [sweep([cell], tmp_path, resume=False)[0] for cell in plan]

    in_float, samples = Examiner._in_float, []
    monkeypatch.setattr(Examiner, "_in_float", lambda *given: samples.append(1) or in_float(*given))
    monkeypatch.setattr(float_answers, "MOST_BYTES", room)
    assert sweep(plan, tmp_path, resume=False) == apart
    assert len(samples) == runs
    assert len({row.metrics["top1"].reference for row in apart}) == len(variants)


@pytest.mark.parametrize("calibration", ["test.txt", "pictures"])
def test_an_order_needs_none_of_the_users_files(calibration, tmp_path):
    project = tmp_path / "project"
    write_classifier(project, 20)
    (project / "base.toml").write_text('extends = "int8"')
    (project / "own.toml").write_text('extends = "base.toml"')
    ((row, job),) = cells(project, [str(project / "own.toml")], calibration=project / calibration)
    near = convert(row, Order(job, share_files=True))
    order = Order(job, share_files=False)
    shutil.rmtree(project)
    far = convert(row, order)
    assert far.row == near.row and far.row.latency_ms > 0
    assert far.subject.quantized.outputs == near.subject.quantized.outputs


def test_a_plugin_reaches_the_workers_only_if_trusted(tmp_path, monkeypatch):
    monkeypatch.setenv("NPU_STUDIO_HOME", str(tmp_path / "home"))
    with_plugin(project := tmp_path / "project")
    (row,) = sweep(cells(project, ["int8"]), tmp_path, workers := Counting())
    assert "not trusted" in row.reason and not workers.converted
    assert not (project / "ran").exists()
    with trusting_all():
        (row,) = sweep(cells(project, ["int8"]), tmp_path)
    assert row.labelled == 20 and (project / "ran").exists()


def test_a_dask_cluster_that_loses_a_worker_gives_the_table_of_a_local_run(tmp_path, monkeypatch):
    from distributed import Client

    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")
    write_classifier(tmp_path / "plain", 300)
    with_plugin(tmp_path / "custom")
    (tmp_path / "bad.onnx").write_bytes(b"nothing")
    sources = [tmp_path / name for name in ("plain", "bad.onnx", "custom")]
    plan = cells_of(list(open_jobs(sources, None, {})), TARGETS[:2])
    (elsewhere := tmp_path / "elsewhere").mkdir()

    with ExitStack() as cleanup:

        def dask(*arguments):
            command = [sys.executable, "-c", DASK, *arguments, *PRIVATE]
            process = cleanup.enter_context(subprocess.Popen(command, cwd=elsewhere))
            cleanup.callback(process.kill)
            return process

        scheduler = dask("scheduler", "--port", "0", "--scheduler-file", "address.json")
        while (
            not (found := [p.read_text() for p in elsewhere.glob("*.json")]) or "}" not in found[0]
        ):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(found[0])["address"]
        own = "--nthreads", "1", "--no-nanny", "--local-directory", "."
        victim, _ = (dask("worker", address, *own) for _ in range(2))

        cleanup.enter_context(trusting_all())
        with open_workers(1) as workers:
            expected = sweep(plan, tmp_path / "local", workers)
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

        def kill_within_the_second_row(progress):
            if progress.done / progress.total > 1.1 / len(plan):
                victim.kill()

        with open_workers(scheduler=address) as workers:
            assert workers.count == 2
            with watching_progress(kill_within_the_second_row):
                rows = sweep(plan, tmp_path / "remote", workers)
            assert workers.count == 1

    assert [row.status for row in rows] == ["done"] * 2 + ["failed"] * 2 + ["done"] * 2
    assert rows == expected
    for name in ("bench.csv", "bench.json", "bench.html"):
        assert (tmp_path / "remote" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()
