"""Whole journeys through the real window, with real worker processes."""

import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import onnx
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMessageBox

from engine.examples import examples, projects_home
from engine.pipeline import run_job
from engine.project import Project
from tests.studio.spare_workers import FORGET_THE_RUN


@pytest.mark.parametrize("example", ["fashion_caffe", "fashion_onnx"])
def test_one_click_from_an_example_to_a_layers_tensors(user, example):
    graph, tensors, samples = user.panels.graph, user.panels.tensors, user.panels.results.samples
    user.open_example(example)
    assert user.document.folder == projects_home() / example
    user.wait(graph.canvas.isVisible)
    assert {item.box.role for item in graph.canvas.boxes} == {"input", "source", "output"}

    user.run()
    assert not user.notice
    report = user.document.report
    user.click_cell(samples.grid, 2)
    expected = report.classification.predictions[2].expected_label
    assert expected.lower().replace(" ", "_") in report.samples[2].name
    assert samples.quantized.isVisible()
    assert samples.quantized.guesses[0].label == samples.reference.guesses[0].label == expected
    assert len(samples.quantized.guesses) == 5

    user.settle()
    user.show(graph)
    assert graph.canvas.zoom >= 0.75
    box = [item for item in graph.canvas.boxes if "×" in item.box.detail][1]
    assert box.sqnr_db == box.layer.accumulated.sqnr_db
    user.click_box(box)
    user.settle()
    assert tensors.views.heat_maps.panel.isVisible() and tensors.name.text() == box.box.name
    tensors.channel.setValue(3)
    direct = run_job(user.document.job()).inspect(box.layer.index, 2)
    np.testing.assert_array_equal(
        tensors.views.heat_maps.panel.quantized.image.image, direct.quantized[0, 3]
    )
    shown = tensors.views.heat_maps.panel.reference.image.image
    np.testing.assert_allclose(shown, direct.reference[0, 3], atol=1e-4)
    assert tensors.values.index(1, 0).data() == "0, 3, 0, 1"
    assert tensors.values.index(1, 3).data() == str(direct.codes[0, 3, 0, 1])
    assert [line.value() for line in tensors.views.histogram.panel.limits] == list(direct.limits)


def test_panels_share_the_selection_and_follow_the_run(user):
    graph, layers, tensors = user.panels.graph, user.panels.layers, user.panels.tensors
    user.open_example()
    user.run()
    user.settle()

    user.show(layers)
    header, alone_sqnr = layers.table.horizontalHeader(), 6
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(alone_sqnr) + 20, 10))
    user.click_cell(layers.table, 0)
    noisiest = min((x for x in user.document.layers if x.alone), key=lambda x: x.alone.sqnr_db)
    user.settle()
    assert tensors.name.text() == noisiest.name
    user.show(graph)
    assert [item.layer for item in graph.canvas.boxes if item.highlighted] == [noisiest]

    user.click(graph.measure.buttons[1])
    assert [i.sqnr_db for i in graph.canvas.boxes if i.highlighted] == [noisiest.alone.sqnr_db]
    user.click(graph.stage.buttons[0])
    assert {i.box.name for i in graph.canvas.boxes if i.highlighted} == set(noisiest.sources)
    user.click(graph.fit_button)
    seen = graph.canvas.mapToScene(graph.canvas.viewport().rect()).boundingRect()
    assert seen.contains(graph.canvas.scene().itemsBoundingRect())

    for layer in user.document.layers:
        user.document.selection.select_layer(layer.index)
        user.settle()
        assert tensors.name.isVisible() and tensors.name.text() == layer.name
    assert tensors.views.curves.panel.isVisible()  # the last is a vector of scores

    user.click(user.panels.message_choice.buttons[1])
    brief = user.log.splitlines()
    user.click(user.panels.log.level.buttons[3])
    assert brief and set(brief) < set(user.log.splitlines())

    user.show(user.panels.results)
    assert not user.panels.results.stale.isVisible()
    user.set("sample_count", 3)
    assert user.panels.results.stale.isVisible()
    user.run()
    assert tensors.sample.count() == 3 and not user.panels.results.stale.isVisible()


def test_cancel_ends_the_run_at_once_and_the_next_one_works(user, spares):
    spares.are_mortal = True
    user.window.prepare()
    user.wait(lambda: user.runner.simulator.process_id)
    spares.are_mortal = False
    user.open_example()
    first = user.runner.simulator.process_id
    user.start()
    user.click(user.window.run_bar.cancel_button)
    assert user.window.run_bar.run_button.isEnabled() and "Cancelled" in user.log
    user.settle()
    assert user.document.report is None and not user.notice
    assert user.runner.simulator.process_id != first
    user.run()
    assert user.document.report


def test_a_killed_worker_costs_one_run(user):
    user.open_example()
    user.document.set_text("sample_count", "2")
    simulator, killed = user.runner.simulator, []

    def kill_once(_request, _message):
        if not killed:
            killed.append(simulator.process_id)
            os.kill(killed[0], signal.SIGTERM)

    # On the supervising thread, so that the run cannot finish first.
    simulator._received.connect(kill_once, Qt.ConnectionType.DirectConnection)
    user.run()
    assert "stopped unexpectedly" in user.notice and user.document.report is None
    user.run()
    assert user.document.report and not user.notice

    user.settle()
    # As in a process that has taken the place of one that died while it was idle.
    simulator.submit(exec, FORGET_THE_RUN, {}, done=id, failed=pytest.fail)
    user.document.selection.select_sample(1)
    user.settle()
    assert user.document.inspection.codes.size  # from the compiled file


def test_closing_during_a_run_leaves_nothing_behind(user, spares):
    spares.are_mortal = True
    user.open_example()
    user.start()
    user.wait(lambda: user.runner.simulator.process_id)
    assert user.window.close()
    assert not user.runner.simulator.isRunning() and user.runner.simulator.process_id is None


def test_a_damaged_model_gets_a_message_and_no_traceback(user):
    user.open_example()
    (user.document.folder / "cut.onnx").write_bytes(user.document.job().model.read_bytes()[:999])
    user.set("model", "cut.onnx")
    user.run()
    assert "cut.onnx" in user.notice and "Traceback" not in user.log
    user.wait(lambda: "cut.onnx" in user.panels.graph.pages.advice.text())
    assert user.window.run_bar.run_button.isEnabled()


def test_a_new_project_with_a_cpu_layer_and_markup_in_its_names(user, tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 20]>
        net (float[1, 2, 6, 6] x) => (float[1, 2, 6, 6] y) {
            positive = Relu(x)
            y = CumSum(positive, axis)
        }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(2), "axis"))
    model.graph.node[1].name = name = '<b>sum & "more"</b>'
    onnx.save(model, tmp_path / "my net.onnx")
    np.save(tmp_path / "x.npy", np.random.default_rng(0).normal(size=(4, 2, 6, 6)).astype("f"))

    def fill(dialog):
        user.type(dialog.form.fields["model"].editor, tmp_path / "absent.onnx")
        assert not dialog.create_button.isEnabled()
        user.type(dialog.form.fields["model"].editor, tmp_path / "my net.onnx")
        calibration = dialog.form.fields["calibration"].editor
        while not calibration.isVisible():
            user.wait(lambda: dialog.is_idle)
            user.click(dialog.next_button)
        user.type(calibration, tmp_path / "x.npy")
        user.wait(lambda: dialog.is_idle)
        user.click(dialog.create_button)

    with user.in_dialog(fill):
        user.window.new_action.trigger()
    assert Project.open(tmp_path / "home" / "my net").job().model.name == "my net.onnx"
    user.run()
    user.settle()
    assert not user.notice and not user.panels.results.samples.quantized.isVisible()
    assert user.panels.results.outputs.index(0, 0).data() == "y"
    user.show(user.panels.graph)
    (box,) = [item for item in user.panels.graph.canvas.boxes if item.box.name == name]
    assert box.box.role == "cpu"
    assert "&lt;b&gt;sum" in box.toolTip() and "<b>" not in box.toolTip()
    user.click_box(box)
    user.settle()
    assert user.panels.tensors.name.text() == name
    assert box.layer.reason in user.panels.tensors.reason.message.text()


@pytest.fixture
def hub(monkeypatch):
    """A local stand-in for the model hub, which serves the wrong bytes. Gives the paths asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"not the weights")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever).start()
        yield asked
        server.shutdown()


def test_nothing_is_downloaded_without_a_yes(hub, user):
    user.open_example(next(example.name for example in examples() if example.needs_download))
    assert "download" in user.panels.graph.pages.advice.text()
    with user.answering(QMessageBox.StandardButton.No):
        user.start()
    assert not user.runner.running and not hub
    with user.answering(QMessageBox.StandardButton.Yes):
        user.start()
    user.wait(lambda: not user.runner.running)
    assert len(hub) == 1 and "SHA-256" in user.notice
