import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from engine.history import record_run
from engine.history.places import history_folder
from studio.panels.accuracy.reading import LAYERS_IN_A_SLICE
from tests.made_up_runs import chain_of, report_of


@pytest.fixture
def panel(user):
    user.open_example()
    return user.view("accuracy")


def heights(panel, curve):
    return list(panel.plot.curves[curve].getOriginalDataset()[1])


def changes(panel):
    return {row.title: (row.before, row.after, row.change) for row in panel.changes.model.rows}


def click_plot(user, panel, place):
    view = panel.plot.getViewBox()
    point = view.mapViewToScene(QPointF(place, sum(view.viewRange()[1]) / 2))
    user.click(panel.plot.viewport(), panel.plot.mapFromScene(point))


def record(user, layers, **settings):
    report = report_of(layers)
    record_run(user.document.job().model_copy(update=settings), report, chain_of(report))


def test_from_two_runs_to_a_report(user, panel, tmp_path, monkeypatch):
    export, selection = user.window.exports.report, user.document.selection
    user.show(panel)
    assert panel.pages.heading.text() == "No runs yet" and not export.isEnabled()
    user.document.set_text("sample_count", "2")
    user.run()
    user.show(panel)
    first = user.document.report
    computing = [layer for layer in first.layers if not layer.only_moves]
    worst = sorted(computing, key=lambda layer: layer.alone.sqnr_db)[:5]
    assert list(panel.worst_model.rows) == worst
    assert heights(panel, "accumulated")[1:] == [x.accumulated.sqnr_db for x in first.layers[1:]]

    user.click_cell(panel.worst, 1, 1)
    assert selection.layer == worst[1].index == panel.plot.marker.value()
    click_plot(user, panel, 4)
    assert selection.layer == 4 and first.layers[4].name in panel.readout.text()
    user.show(user.panels.layers)
    user.click_cell(user.panels.layers.table, worst[2].index)
    user.show(panel)
    assert panel.plot.marker.value() == worst[2].index and panel.worst.currentIndex().row() == 2

    user.click(panel.measures.buttons[2])
    assert panel.worst_model.rows[0] == max(computing, key=lambda x: x.alone.largest_error)
    user.click(panel.measures.buttons[0])

    user.document.set_text("target", "tda4vm")
    user.run()
    user.show(panel)
    latencies = [f"{r.profile.latency_ms:.3g} ms" for r in (first, user.document.report)]
    assert changes(panel)["Target"][1] == "tda4vm"
    assert list(changes(panel)["Latency"][:2]) == latencies
    assert first.layers[3].accumulated.sqnr_db in heights(panel, "baseline accumulated")

    path = tmp_path / "报告.html"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Close)
    export.trigger()
    user.wait(lambda: str(path) in user.log)
    assert "<title>fashion.onnx on tda4vm" in path.read_text("utf-8")
    path = path / "under a file.html"
    export.trigger()
    user.wait(lambda: "cannot be written" in user.notice)


def test_any_two_stored_runs_are_compared(user, panel):
    record(user, [("a", 30), ("b", 20), ("old", 40)])
    record(user, [("new", 35), ("a", 33), ("b", 12)], precision="16")
    record(user, [("a", None)])
    (history_folder(user.document.job()) / "run-0000-0.json").write_text("{")
    user.show(panel)
    assert [run.number for run in panel.runs.runs] == [3, 2, 1]
    assert "damaged" in user.log
    assert panel.errors.heading.isVisible() and not panel.plot.isVisible()

    table = panel.runs.table
    user.click_cell(table, 1)
    oldest = table.visualRect(table.model().index(2, 0)).center()
    control = Qt.KeyboardModifier.ControlModifier
    user.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, control, oldest)
    assert panel.changes.title.text() == "Changes from run 1 to run 2"
    assert changes(panel)["Precision"] == ("8", "16", "")
    assert changes(panel)["b"] == ("20.0 dB", "12.0 dB", "−8.0 dB")
    assert {"old", "new"} <= set(changes(panel))
    assert heights(panel, "alone") == [35, 33, 12]
    assert heights(panel, "baseline alone") == [30, 20]
    click_plot(user, panel, 2)
    assert "in run 1: 17.0 dB, 20.0 dB" in panel.readout.text()


def test_a_long_history_is_read_in_slices(user, panel):
    for _ in range(5):
        record(user, [(f"layer{n}", 30) for n in range(LAYERS_IN_A_SLICE // 2)])
    user.panels.show_panel(panel)
    assert [run.number for run in panel.runs.runs] == [5, 4]
    user.wait(lambda: len(panel.runs.runs) == 5)
    assert panel.changes.title.text() == "Changes from run 4 to run 5"
