import shlex
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from engine.analysis.dumps.tidl import write_tidl_traces
from engine.cli.utilities import data
from engine.net.compiled_file import read_compiled
from engine.pipeline.simulating import samples_for
from engine.simulate.functional import Simulator
from studio.dialogs.utilities.menu import ToolsMenu


def choose(user, box, words):
    user.click(box)
    view = box.view()
    view.setCurrentIndex(box.model().index(box.findText(words), 0))
    user.qtbot.keyClick(view, Qt.Key.Key_Return)


def test_from_a_folder_of_traces_to_the_layer_at_fault(user, tmp_path, monkeypatch):
    board, document = user.view("board"), user.document
    user.window.open_example("fashion_onnx")
    user.show(board)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "traces"))
    user.click(board.choose_button)
    assert "F5" in board.pages.advice.text()
    user.run()
    user.show(board)
    user.wait(lambda: not board.busy)
    assert "not a folder" in board.pages.advice.text()

    compiled = read_compiled(Path(document.report.compiled_file))
    sample = samples_for(document.result.job, compiled)[3]
    codes = Simulator(compiled.network).trace(sample.inputs)
    faulty = list(compiled.network.layers())[4]
    codes[faulty.output] = codes[faulty.output].transpose(0, 1, 3, 2)
    file = write_tidl_traces(compiled.network, codes, tmp_path / "traces" / "t", 1)[5].name
    user.click(board.again_button)
    user.wait(lambda: not board.busy)
    assert board.verdict.text().endswith(faulty.name) and "swapped" in board.hint.text()
    assert (document.selection.layer, document.selection.sample) == (4, 3)

    user.click_cell(board.pairs.table, 2)
    assert document.selection.layer == 1
    document.selection.select_layer(6)
    assert board.pairs.current.layer == document.layers[6].name
    point = board.plot.getPlotItem().vb.mapViewToScene(QPointF(5, 30))
    user.click(board.plot.viewport(), board.plot.mapFromScene(point))
    assert (board.pairs.current.file, document.selection.layer) == (file, 4)

    choose(user, board.pairs.chooser, "Leave out")
    user.wait(lambda: not board.busy)
    assert board.report.first_divergence is None and board.pairs.current.file == file
    choose(user, board.pairs.chooser, other := document.layers[1].name)
    user.wait(lambda: not board.busy)
    assert (board.pairs.current.layer, board.pairs.current.how) == (other, "user")
    assert f"--pair {file}={other}" in board.command.line.text()
    choose(user, board.samples, board.report.samples[0])
    user.wait(lambda: not board.busy)
    assert "another sample: 3" in board.hint.text()

    user.click(board.again_button)
    user.click(board.cancel_button)
    assert not board.busy and board.report is None and "cancelled" in board.pages.heading.text()

    user.window.open_example("fashion_caffe")
    assert board.report is None and board.pages.heading.text() == "No dumps chosen"


def test_the_mean_dialog_and_its_command_line_agree(user, tmp_path):
    pictures, out = tmp_path / "my pictures", tmp_path / "mean.txt"
    pictures.mkdir()

    def fill_in(dialog):
        assert not dialog.start_button.isEnabled()
        user.type(dialog.editors["source"], pictures)
        user.type(dialog.editors["out"], out)
        choose(user, dialog.editors["color"], "RGB")
        user.click(dialog.start_button)
        user.click(dialog.close_button)
        assert dialog.isVisible() and dialog.status.text() == "Stopped."
        user.click(dialog.start_button)
        user.wait(lambda: not dialog.worker.busy)
        assert "empty" in dialog.notice.message.text()
        for name, color in (("a.png", (10, 20, 30)), ("b.png", (20, 40, 61))):
            Image.new("RGB", (4, 4), color).save(pictures / name)
        user.click(dialog.start_button)
        user.wait(lambda: not dialog.worker.busy)
        assert "15.00, 30.00, 45.50" in dialog.status.text() and not dialog.notice.isVisible()
        user.click(dialog.command.copy_button)

    with user.in_dialog(fill_in):
        user.window.findChild(ToolsMenu).actions()[1].trigger()
    written = out.read_text()
    assert np.loadtxt(out).tolist() == [15, 30, 45.5]
    out.unlink()
    words = shlex.split(QApplication.clipboard().text().replace("\\", "/"))
    data.main(words[2:], standalone_mode=False)
    assert out.read_text() == written


def test_the_list_and_convert_dialogs(user, tmp_path):
    Image.new("RGB", (4, 4), (1, 2, 3)).save(tmp_path / "a.png")
    actions = user.window.findChild(ToolsMenu).actions()

    def run_with(**typed):
        def fill_in(dialog):
            for key, words in typed.items():
                user.type(dialog.editors[key], words)
            user.click(dialog.start_button)
            user.wait(lambda: not dialog.worker.busy)

        return user.in_dialog(fill_in)

    with run_with(folder=tmp_path, out=tmp_path / "list.txt"):
        actions[0].trigger()
    with run_with(source=tmp_path / "list.txt", out=tmp_path, size="1x1", stride=2):
        actions[2].trigger()
    assert list((tmp_path / "a.bgr").read_bytes()) == [3, 0, 2, 0, 1, 0]
