import psutil
import pytest

from engine.cluster import InProcess
from engine.pipeline.evaluating import evaluate_job
from engine.project import Project
from studio.panels.evaluation.panel import EvaluationPanel
from studio.panels.sweep.panel import SweepPanel
from studio.state.document import Document
from studio.worker.supervisor import Worker
from tests.scored_projects import write_classifier


@pytest.fixture
def document(application, tmp_path):
    write_classifier(tmp_path, 60, ["first", "second"])
    opened = Document(application)
    opened.open(Project.open(tmp_path))
    yield opened
    opened.deleteLater()


@pytest.fixture
def in_this_process(monkeypatch):
    for view in ("evaluation", "sweep"):
        monkeypatch.setattr(f"studio.panels.{view}.tasks.open_workers", lambda **_: InProcess())
    monkeypatch.setattr(Worker, "submit", lambda _, task, *given, done, failed: done(task(*given)))


def cells(model, row):
    return [model.index(row, column).data() for column in range(model.columnCount())]


def test_an_evaluation_shows_its_scores_and_goes_stale(document, in_this_process, qtbot):
    qtbot.addWidget(panel := EvaluationPanel(document))
    document.set_text("sparsity", "0.3")
    panel.bar.start_button.click()
    expected = evaluate_job(document.job())
    top1 = expected.metrics["top1"]
    assert cells(panel.scores.model, 0)[:3] == [
        "Top-1",
        f"{top1.reference:.2%}",
        f"{top1.quantized:.2%}",
    ]
    assert {*panel.changes.model.rows} == {*expected.changed} != set()
    assert panel.stale.isHidden()
    document.set_text("target", "tda4vm")
    assert not panel.stale.isHidden()


def test_a_sweep_shows_every_job_and_is_there_next_time(document, in_this_process, qtbot):
    qtbot.addWidget(panel := SweepPanel(document))
    for name, tick in panel.targets.ticks.items():
        tick.setChecked(name == "nvdla-small")
    panel.precisions.ticks["16"].setChecked(True)
    panel.bar.start_button.click()
    assert [cells(panel.rows.model, row)[:3] for row in range(4)] == [
        [job, "nvdla-small", bits] for job in ("first", "second") for bits in ("8", "16")
    ]
    assert cells(panel.rows.model, 0)[4].endswith("%")
    assert cells(panel.rows.model, 1)[3:5] == ["Skipped", "–"]
    panel.rows.table.selectRow(1)
    assert "no 16-bit mode" in panel.rows.details.text()
    qtbot.addWidget(later := SweepPanel(document))
    assert later.rows.model.rows == panel.rows.model.rows and not later.stale.isHidden()


@pytest.mark.slow
def test_cancel_ends_every_process(document, qtbot, tmp_path):
    (tmp_path / "test.txt").write_bytes((tmp_path / "test.txt").read_bytes() * 200)
    qtbot.addWidget(panel := EvaluationPanel(document))
    panel.bar.start_button.click()
    qtbot.waitUntil(
        lambda: panel.bar.progress.value() > 0 and "Evaluating" in panel.bar.stage.text(),
        timeout=120_000,
    )
    started = psutil.Process(panel.bar.worker.process_id).children()
    panel.bar.cancel_button.click()
    assert started and not panel.bar.start_button.isHidden()

    def is_over(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    qtbot.waitUntil(lambda: all(map(is_over, started)), timeout=30_000)
