import os
import signal
import time
from pathlib import Path

import pytest

from engine.analysis.diagram import Arrow, Box, Outline
from engine.files import read_bytes
from studio.worker.layout import box_size, lay_out
from studio.worker.supervisor import Worker


@pytest.fixture
def worker(qapp):
    worker = Worker()
    yield worker
    worker.shut_down()


@pytest.fixture
def call(worker, qtbot):
    def call(task, *arguments):
        answers = []
        worker.submit(task, *arguments, done=answers.append, failed=answers.append)
        qtbot.waitUntil(lambda: bool(answers), timeout=60_000)
        return answers[0]

    return call


def test_python_files_in_the_current_folder_are_not_run(call, tmp_path, monkeypatch):
    for name in ("pickle", "sitecustomize", "studio", "engine"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w').close()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", f".{os.pathsep}")
    assert call(abs, -3) == 3
    assert not (tmp_path / "ran").exists()


def test_what_a_library_prints_does_not_break_the_messages(call):
    assert call(os.write, 1, b"noise") == 5


def test_only_unexpected_errors_carry_a_traceback(call):
    assert call(read_bytes, Path("absent")) == ("absent: no such file", "")
    assert "Traceback" in call(int, "x").details


def test_a_crash_reports_its_status_and_the_next_task_runs(call):
    assert "Exit status 7" in call(os._exit, 7).details
    assert call(abs, -1) == 1


def test_a_process_that_died_while_idle_is_replaced_without_a_failure(worker, call, qtbot):
    first = call(os.getpid)
    os.kill(first, signal.SIGTERM)
    qtbot.waitUntil(lambda: not worker._child.alive)
    assert call(os.getpid) == worker.process_id != first


def test_cancel_interrupts_a_task_that_never_yields(worker, call):
    first = call(os.getpid)
    worker.submit(time.sleep, 3600, done=pytest.fail, failed=pytest.fail)
    worker.cancel()
    assert call(os.getpid) != first


def test_arrows_run_down_from_box_to_box():
    boxes = tuple(Box(f'<{index}"', "Add", "source") for index in range(3))
    arrows = tuple(Arrow(a, b, None) for a, b in ((0, 1), (1, 2), (0, 2), (0, 2)))
    drawing = lay_out(Outline(boxes, arrows))
    half = box_size(boxes[0])[1] / 2
    for arrow, route in zip(arrows, drawing.routes, strict=True):
        assert route[0][1] == pytest.approx(drawing.centers[arrow.start][1] + half, abs=3)
        assert route[-1][1] == pytest.approx(drawing.centers[arrow.end][1] - half, abs=3)
        assert len(route) % 3 == 2
    assert drawing.routes[2] != drawing.routes[3]
