import numpy as np
import pytest
from PySide6.QtCore import QObject

from engine.analysis.inspection import inspect
from engine.analysis.report import LayerReport, Report, SampleName
from engine.config.job import Job
from engine.net.coding import Linear, Real
from engine.net.layers import Tensor
from studio.document import Advice, Document, Result
from studio.panels.tensors.panel import TensorPanel


@pytest.fixture
def show(application, qtbot):
    owner = QObject()
    document = Document(owner)
    panel = TensorPanel(document)
    qtbot.addWidget(panel)
    panel.show()

    def show(values, coding, reference):
        shape = values.shape
        layer = LayerReport(0, "a", "move", (), "npu", None, "a", shape, "")
        report = Report("", "", "", "", None, (SampleName("s", None),), {}, (layer,), None, ())
        document.set_result(0, Result(Job(model="m"), report, Advice("")))
        document.selection.select_layer(0)
        tensor = Tensor(name="a", shape=shape, coding=coding)
        document.set_inspection(inspect(tensor, np.asarray(coding.encode(values)), reference))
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
    assert not any(line.isVisible() for line in panel.histogram.limits)


def test_an_empty_tensor(show):
    values = np.zeros((1, 0, 7), np.float32)
    assert show(values, Real(), values).values.rowCount() == 0
