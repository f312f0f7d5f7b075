import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from engine.analysis.inspection import inspect
from engine.analysis.report import LayerReport, Report, SampleName
from engine.config.job import Job
from engine.net.coding import Linear, Logarithmic, Real
from engine.net.layers import Tensor
from studio.panels.tensors.panel import TensorPanel
from studio.state.document import Document
from studio.state.result import Advice, Result
from tests.onnx_files import random_array

LEFT, NO_BUTTON, NO_KEY = (
    Qt.MouseButton.LeftButton,
    Qt.MouseButton.NoButton,
    Qt.KeyboardModifier.NoModifier,
)


@pytest.fixture
def show(application, qtbot):
    owner = QObject()
    document = Document(owner)
    panel = TensorPanel(document)
    qtbot.addWidget(panel)
    panel.resize(420, 660)
    panel.show()

    def show(values, coding, reference):
        shape = values.shape
        layer = LayerReport(0, "a", "move", (), "npu", None, "a", shape, "")
        report = Report("", "", "", "", None, (SampleName("s", None),), {}, (layer,), None, ())
        document.set_result(0, Result(Job(model="m"), 0, report, Advice("")))
        document.selection.select_layer(0)
        tensor = Tensor(name="a", shape=shape, coding=coding)
        document.set_inspection(inspect(tensor, np.asarray(coding.encode(values)), reference))
        for tab in reversed(range(panel.details.count())):
            if panel.details.isTabEnabled(tab):
                panel.details.setCurrentIndex(tab)
                panel.grab()
        return panel

    yield show
    del owner


@pytest.mark.parametrize(
    "shape", [(), (1,), (1, 7), (1, 7, 1, 1), (3, 5), (1, 4, 200), (2, 3, 4, 5), (1, 2, 3, 4, 5)]
)
def test_the_last_value_of_any_rank_is_shown_at_its_index(show, shape):
    values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    panel = show(values, Linear(1.0, -5, "int16"), values)
    panel.channel.setValue(panel.channel.maximum())
    cells = [panel.values.index(panel.values.rowCount() - 1, c).data() for c in range(5)]
    last = values.size - 1
    index = ", ".join(str(size - 1) for size in shape) or "0"
    assert cells == [index, str(last), str(last), str(last - 5), "0"]


@pytest.mark.parametrize("shape", [(4,), (2, 2)])
def test_values_that_are_not_finite_and_have_no_float_original(show, shape):
    values = np.array([np.nan, np.inf, 1, 1], np.float32).reshape(shape)
    panel = show(values, Real(), None)
    assert [panel.values.index(1, c).data() for c in (1, 2)] == ["–", "inf"]
    assert not any(line.isVisible() for line in panel.views.histogram.panel.limits)


def test_an_empty_tensor(show):
    values = np.zeros((1, 0, 7), np.float32)
    assert show(values, Real(), values).values.rowCount() == 0


def open_tab(qtbot, panel, view):
    bar = panel.details.tabBar()
    qtbot.mouseClick(bar, LEFT, NO_KEY, bar.tabRect(panel.details.indexOf(view)).center())
    assert view.isVisible()
    panel.grab()


def place_in(view, box, x, y):
    return view.mapFromScene(box.mapViewToScene(QPointF(x, y)))


def readout(panel):
    return [cell.text() for cell in panel.views.heat_maps.panel.readout.cells]


@pytest.fixture
def clipped(show):
    """Of 2,048 channels, one has a value that the codes cannot hold."""
    values = random_array(1, 2048, 6, 8)
    values[0, 1500, 2, 5] = 20
    return show(values, Linear(0.1), values)


def test_the_maps_share_their_cursor_and_zoom(clipped):
    maps = clipped.views.heat_maps.panel
    viewport = maps.difference.view.viewport()
    place = QPointF(place_in(maps.difference.view, maps.difference.box, 6.5, 1.5))
    far = viewport.mapToGlobal(place)
    move = QMouseEvent(QEvent.Type.MouseMove, place, far, NO_BUTTON, NO_BUTTON, NO_KEY)
    QApplication.sendEvent(viewport, move)
    value = clipped.views.inspection.reference[0, 0, 1, 6]
    assert readout(clipped)[:2] == ["0, 0, 1, 6", f"{value:.4g}"]
    assert readout(clipped)[3] == str(round(value * 10))
    assert maps.reference.cell.rect().topLeft() == QPointF(6, 1)

    turn = QPoint(), QPoint(0, 360), NO_BUTTON, NO_KEY, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(viewport, QWheelEvent(place, far, *turn))
    clipped.channel.setValue(7)
    zoomed = maps.difference.box.viewRect()
    assert zoomed.width() < 6
    assert maps.reference.box.viewRect() == maps.quantized.box.viewRect() == zoomed


def test_the_worst_channel_comes_first_and_a_click_opens_it(clipped, qtbot):
    grid = clipped.views.grid.panel
    open_tab(qtbot, clipped, grid)
    first = grid.view.visualRect(grid.view.model().index(0))
    qtbot.mouseClick(grid.view.viewport(), LEFT, NO_KEY, first.center())
    assert clipped.views.heat_maps.panel.isVisible() and clipped.channel.value() == 1500
    assert readout(clipped) == ["0, 1500, 2, 5", "20", "12.7", "127", "-7.3"]


def test_a_point_of_the_scatter_plot_leads_to_its_element(clipped, qtbot):
    plot = clipped.views.scatter.panel.plot
    open_tab(qtbot, clipped, clipped.views.scatter.panel)
    qtbot.mouseClick(plot.viewport(), LEFT, NO_KEY, place_in(plot, plot.getViewBox(), 20, 12.7))
    assert clipped.views.heat_maps.panel.isVisible() and readout(clipped)[0] == "0, 1500, 2, 5"


def test_a_bar_of_the_ranges_chooses_its_channel(show, qtbot):
    values = random_array(1, 9, 4, 4)
    panel = show(values, Linear(0.1), values)
    plot = panel.views.ranges.panel.plot
    open_tab(qtbot, panel, panel.views.ranges.panel)
    qtbot.mouseClick(plot.viewport(), LEFT, NO_KEY, place_in(plot, plot.getViewBox(), 6, 0))
    assert panel.channel.value() == 6


def test_the_facts_of_a_coding(clipped, show):
    facts = clipped.views.histogram.panel.facts.shown
    assert (facts["Scale"], facts["Zero point"], facts["Range"]) == ("0.1", "0", "-12.8 … 12.7")
    assert (facts["Clipped below"], facts["Clipped above"]) == ("0", "1 (<0.1%)")
    panel = show(np.float32([[1, 2], [8, 0]]), Logarithmic.holding(4.0, 8), None)
    facts = panel.views.histogram.panel.facts.shown
    assert (facts["Offset"], facts["Saturated"], facts["Clipped above"]) == ("-95", "1 (25%)", "–")
    assert (
        panel.views.heat_maps.panel.quantized.isVisible()
        and not panel.views.heat_maps.panel.reference.isVisible()
    )
    assert not panel.save_button.choices["difference"].isEnabled()


def test_enlarging_and_closing_keeps_the_view(clipped, qtbot):
    qtbot.mouseClick(clipped.views.worst_button, LEFT)
    qtbot.mouseClick(clipped.enlarge_button, LEFT)
    assert clipped.views.heat_maps.panel.window() is clipped.large_window
    assert clipped.views.heat_maps.panel.isVisible() and clipped.return_button.isVisible()
    clipped.large_window.close()
    assert (
        clipped.views.heat_maps.panel.window() is clipped
        and clipped.views.heat_maps.panel.isVisible()
    )
    assert readout(clipped)[0] == "0, 1500, 2, 5"


def test_weights_from_a_run_to_a_file(user, tmp_path, monkeypatch):
    panel, document = user.panels.tensors, user.document
    user.open_example()
    user.run()
    user.settle()

    def pick(kind, part):
        layer = next(layer for layer in document.layers if layer.kind == kind)
        document.selection.select_layer(layer.index)
        user.click(panel.part.buttons[part])
        user.settle()
        return panel.views.inspection

    def save(side, file):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(file), ""))
        panel.save_button.choices[side].trigger()

    weights = pick("depthwise", 1)
    assert weights.codes.shape[1:] == (1, 3, 3) and weights.error.sqnr_db > 40
    assert panel.views.heat_maps.panel.reference.isVisible() and not panel.sample.isVisible()
    save("codes", tmp_path / "权重 1.npy")
    user.wait(lambda: "权重 1.npy" in user.log)
    np.testing.assert_array_equal(np.load(tmp_path / "权重 1.npy"), weights.codes, strict=True)
    save("difference", tmp_path / "权重 1.npy" / "under a file.npy")
    user.wait(lambda: "cannot be written" in user.notice)

    assert pick("depthwise", 2).codes.shape == weights.codes.shape[:1]
    assert panel.views.curves.panel.isVisible()
    assert pick("add", 1) is None and "no such tensor" in panel.pages.heading.text()
    assert pick("add", 0).codes.ndim == 4

    user.run()
    user.settle()
    document.job().model.unlink()  # the weights are those of the run, not of the file as it is now
    np.testing.assert_array_equal(pick("depthwise", 1).reference, weights.reference)
