import json

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QToolTip

from engine.profile import figures
from engine.targets.target import builtin_targets
from studio.panels.performance.chart import TimeWindow
from studio.panels.performance.details import View
from studio.panels.performance.layers import TIME_COLUMN
from studio.panels.performance.timeline import TimelineChart
from studio.state.selection import Selection
from studio.window.mode_switch import ModeSwitch

LEFT_BUTTON = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(user):
    """The Performance tab after a run of the example."""
    panel = user.view("gauge")
    user.open_example()
    user.show(panel)
    assert panel.pages.heading.isVisible() and not panel.trace_action.isEnabled()
    user.run()
    user.show(panel)
    user.wait(panel.details.timeline.isVisible)
    return panel


def view(user, panel, which):
    user.click(panel.details.views.buttons[which])
    user.settle()


def largest_box(chart, but_not):
    """Its centre and its layer."""
    left, right, top, bottom = chart.edges()
    box = ((right - left) * (bottom - top) * (chart.boxes["layer"] != but_not)).argmax()
    centre = QPoint(int(left[box] + right[box]) // 2, int(top[box] + bottom[box]) // 2)
    return centre, chart.boxes["layer"][box]


def scroll(chart, place, notches):
    at, turn = QPointF(place), QPoint(0, 120 * notches)
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    event = QWheelEvent(at, at, QPoint(), turn, *keys, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(chart, event)


def test_figures_claim_no_more_than_the_estimate():
    assert figures.latency((4.187, 6.912)) == "4.1–7.0 ms"
    assert figures.latency((0.0873, 0.2611)) == "87–270 µs"
    assert figures.latency((412, 1650)) == "410–1,700 ms"
    assert figures.interval(1234, 56789) == "1,200–57,000"
    assert [figures.share(part) for part in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
    assert [figures.size(count) for count in (0, 1023, 1536)] == ["0 B", "1023 B", "1.5 KiB"]


def test_one_selection_links_every_view(user, panel):
    profile, selection = user.document.report.profile, user.document.selection
    costs, details = panel.layers, panel.details
    assert panel.headline.cards[0].lines[1].text() == figures.latency(profile.latency_range_ms)
    assert details.basis.calibration.text() == profile.calibration

    header = costs.table.horizontalHeader()
    for _ in range(2):
        user.click(header.viewport(), QPoint(header.sectionViewportPosition(TIME_COLUMN) + 40, 9))
    user.click_cell(costs.table, 0)
    assert profile.layers[selection.layer].ms == max(cost.ms for cost in profile.layers)

    for which, chart in ((View.TIMELINE, details.timeline), (View.MEMORY, details.memory)):
        view(user, panel, which)
        place, layer = largest_box(chart, but_not=selection.layer)
        user.click(chart, place)
        assert selection.layer == layer
        assert costs.model.rows[costs.table.currentIndex().row()].index == layer

    view(user, panel, View.INSTRUCTIONS)
    assert details.listing.toPlainText().startswith(f"; layer {layer}:")
    user.show(user.panels.graph)
    lit = [box for box in user.panels.graph.canvas.boxes if box.highlighted]
    user.click_box(next(box for box in user.panels.graph.canvas.boxes[2:] if box not in lit))
    user.show(panel)
    user.settle()
    assert lit and selection.layer != layer
    assert details.listing.toPlainText().startswith(f"; layer {selection.layer}:")


def test_the_timeline_zooms_pans_and_names_what_is_pointed_at(user, panel):
    chart, time, selection = panel.details.timeline, panel.details.time, user.document.selection
    place, layer = largest_box(chart, but_not=selection.layer)
    box, selected = chart.box_at(QPointF(place)), selection.layer
    user.qtbot.mouseMove(chart, place)
    user.wait(lambda: user.document.layers[layer].name in QToolTip.text())

    scroll(chart, place, 6)
    assert time.length < time.whole / 4 and chart.box_at(QPointF(place)) == box
    start, towards = time.start, 60 if time.start > time.whole / 2 else -60
    user.qtbot.mousePress(chart, LEFT_BUTTON, pos=place)
    user.qtbot.mouseMove(chart, place + QPoint(towards, 0))
    user.qtbot.mouseRelease(chart, LEFT_BUTTON, pos=place + QPoint(towards, 0))
    assert time.start == pytest.approx(start - towards * time.length / chart.plot.width())
    assert selection.layer == selected

    *_, to_layer, to_whole = panel.details.zoom_buttons
    user.click(to_layer)
    last = user.document.layers[-1].index
    selection.select_layer(last)
    begins, ends = chart.extent_of(last)
    assert begins < time.start + time.length and ends > time.start
    user.click(to_whole)
    assert (time.start, time.length) == (0, user.document.report.profile.latency_ms)


def test_exports_hold_the_whole_program(user, panel, tmp_path, monkeypatch):
    def export(action, path):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        action.trigger()
        user.settle()
        return path

    spans = len(panel.details.timeline.boxes)
    trace = json.loads(export(panel.trace_action, tmp_path / "轨迹 1.json").read_bytes())
    assert sum(event["ph"] == "X" for event in trace["traceEvents"]) == spans
    listing = export(panel.listing_action, tmp_path / "all.txt")
    assert sum(line.startswith(" ") for line in listing.read_text("utf-8").splitlines()) == spans
    export(panel.listing_action, listing / "under a file.txt")
    assert "under a file.txt" in user.notice

    user.start()
    user.window.cancel_action.trigger()  # the process goes, and the program with it
    view(user, panel, View.INSTRUCTIONS)
    assert panel.details.listing.toPlainText().startswith("; layer")  # from the compiled file


def test_many_thin_spans_look_as_busy_as_they_are(application, qtbot):
    time = TimeWindow(application)
    chart = TimelineChart(time, Selection(time))
    qtbot.addWidget(chart)
    chart.resize(700, 200)
    time.cover(10_000)
    chart.set_boxes(
        (start, start + busy, top, top + 0.5, 0)
        for start in range(10_000)
        for top, busy in ((0, 1), (0.5, 0.1))
    )
    picture = chart.grab().toImage()
    full, sparse, ground = (
        picture.pixelColor(x, y).blue() for x, y in ((333, 50), (333, 140), (2, 2))
    )
    assert abs(full - ground) > 2 * abs(sparse - ground) > 0


@pytest.mark.parametrize("example", ["fashion_onnx", "fashion_nnie"])
def test_the_switch_sets_the_mode(user, example):
    switch = user.window.findChild(ModeSwitch)
    user.open_example(example)
    assert switch.index == ("chip", "functional").index(user.document.job().mode)
    for index, mode in ((0, "chip"), (1, "functional"), (0, "chip")):
        user.click(switch.buttons[index])
        assert user.document.job().mode == mode
    if example == "fashion_nnie":
        assert user.document.vendor.config.typed("is_simulation", 0) == "0"
    else:
        assert user.panels.settings.form.fields["mode"].editor.currentData() == "chip"


def test_chips_are_compared_and_a_row_sets_the_target(user, spares):
    panel = user.view("chip")
    user.open_example()
    user.document.set_text("calibration_count", "4")
    user.show(panel)
    user.settle()
    spares.are_mortal = True
    user.click(panel.bar.start_button)
    user.click(panel.bar.cancel_button)
    spares.are_mortal = False
    assert not panel.bar.worker.isRunning() and not panel.chips.isVisible()

    user.click(panel.bar.start_button)
    user.wait(lambda: not panel.bar.worker.busy)
    rows = panel.chips.model.rows
    assert {chip.target for chip in rows} == set(builtin_targets()) and not user.notice
    assert [chip.latency_ms for chip in rows] == sorted(chip.latency_ms for chip in rows)
    assert rows[panel.chips.table.currentIndex().row()].target == "int8"

    place = next(place for place, chip in enumerate(rows) if chip.target == "tda4vm")
    user.click_cell(panel.chips.table, place)
    assert user.document.job().target == "tda4vm" and not panel.stale.isVisible()
    assert user.panels.settings.form.fields["target"].editor.currentData() == "tda4vm"
    user.document.set_text("mean", "3")
    assert panel.stale.isVisible()
