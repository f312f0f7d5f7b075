"""Picking a point, writing it back, and per-layer overrides, through the real window."""

import pytest
from PySide6.QtWidgets import QDialogButtonBox, QMessageBox

from tests.studio.test_vendor_configs import box_of, toggle


def badge(user, layer):
    user.wait(lambda: user.document.survey_is_current)
    return user.panels.graph.canvas.artist.precision(box_of(user, layer))


def test_overrides_from_the_menu_show_on_the_node_and_are_undone(user):
    def fill(dialog):
        ok = dialog.buttons.button(QDialogButtonBox.StandardButton.Ok)
        user.type(dialog.low, "-2")
        user.type(dialog.high, "-3")
        assert not ok.isEnabled()
        user.type(dialog.high, "6.5")
        user.click(ok)

    user.open_example("fashion_caffe")
    user.document.set_text("target", "tda4vm")
    toggle(user, "conv2", "write 16 bits")
    assert badge(user, "conv2") == "16 bits out"
    with user.in_dialog(fill):
        toggle(user, "conv2", "Set the range")
    assert badge(user, "conv2") == "[-2, 6.5] · 16 bits out"
    assert 'ranges = ["conv2=-2:6.5"]' in user.document.project.text
    toggle(user, "conv2", "Leave its range")
    assert user.document.job().ranges == ()
    user.document.edits.undo_stack.undo()
    assert user.document.job().ranges == ("conv2=-2:6.5",)


@pytest.mark.slow
def test_a_point_is_picked_run_and_written_back(user):
    user.open_example("fashion_nnie")
    document, panel = user.document, user.view("accuracy")
    tuning = panel.tuning
    user.show(panel)
    user.click(panel.part.buttons[1])
    user.click(tuning.tune)
    user.settle()
    points = document.report.tuning.points
    assert tuning.point.chosen and tuning.step_model.rows == document.report.tuning.trials

    point, plot = points[1], tuning.plot
    user.click(plot.viewport(), plot.mapFromScene(plot.position_of(point)))
    user.click(tuning.use)
    assert (document.job().precision, document.job().wide_inputs) == ("8", point.wide_inputs)
    document.edits.undo_stack.undo()
    assert (document.job().precision, document.job().wide_inputs) == ("auto", ())
    user.click(tuning.use)
    user.run()
    user.wait(lambda: tuning.origin.text() and tuning.write_back.isEnabled())
    assert not document.report.tuning.points and tuning.point == point

    with user.answering(QMessageBox.StandardButton.Yes):
        user.click(tuning.write_back)
    user.wait(lambda: document.job().precision == "marked" or user.notice)
    user.wait(lambda: document.survey_is_current)
    assert not user.notice and not document.modified and not document.job().wide_inputs
    marked = {name for name in document.survey.tensors if name.endswith("_hp")}
    assert marked == {name.removesuffix("_hp") + "_hp" for name in point.layers}
    assert all(name in (document.folder / "fashion.prototxt").read_text() for name in marked)
