import shlex
import shutil
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint

from engine.cli import main
from engine.config.presets import PRESETS
from engine.project import Project
from studio.dialogs.new_project import tasks
from studio.dialogs.new_project.dialog import FINISH, PREPROCESSING, SAMPLES, NewProjectDialog
from studio.state.opening import is_model
from tests.onnx_files import write_onnx

EXAMPLES = Path(str(files("projects_examples")))
OPEN_NET = "(float[1,3,H,W] x) => (y) { y = Relu(x) }"


@pytest.fixture
def wizard(user):
    dialogs = []

    def start(model):
        dialogs.append(dialog := NewProjectDialog(user.window, model))
        dialog.show()
        user.wait(lambda: dialog.is_idle)
        return dialog

    yield start
    for dialog in dialogs:
        dialog.reject()
        assert not dialog.worker.isRunning()


def fill(user, dialog, key, words):
    editor = dialog.form.fields[key].editor
    assert editor.isVisible()
    user.type(editor, words)
    user.wait(lambda: dialog.is_idle)


def test_from_a_model_to_a_project_past_a_wrong_scale(user, wizard, tmp_path):
    folder = shutil.copytree(EXAMPLES / "fashion_caffe", tmp_path / "my files")
    dialog = wizard(folder / "fashion.prototxt")
    assert dialog.form.fields["weights"].editor.text().endswith("fashion.caffemodel")
    assert "×1×28×28" in dialog.facts.text()
    user.click(dialog.next_button)
    assert "Fits" in dialog.chips.fits["hi3559a"].text()
    button = dialog.chips.buttons["hi3559a"]
    user.click(button, QPoint(8, button.height() // 2))
    user.click(dialog.next_button)
    fill(user, dialog, "calibration", folder / "calibration")
    user.click(dialog.next_button)

    preview = dialog.preview
    assert "too large" in preview.warning.message.text() and "255" in preview.ranges.text()
    assert not preview.offers[PRESETS[0]].isVisible()
    user.click(preview.offers[PRESETS[1]])
    user.wait(lambda: dialog.is_idle)
    assert not preview.warning.isVisible() and dialog.presets.currentText() == "0 to 1"
    assert not preview.prepared.pixmap().isNull() and "255" not in preview.ranges.text()

    user.click(dialog.next_button)
    words = shlex.split(dialog.command.line.text())
    user.click(dialog.create_button)
    job = dialog.project.job()
    assert (job.target, job.scale) == ("hi3559a", PRESETS[1].scale)
    shutil.rmtree(dialog.project.folder)
    with pytest.raises(SystemExit) as ending:
        main(None, words[1:])
    assert not ending.value.code and Project.open(dialog.project.folder).job() == job


def test_a_tflite_file_has_its_own_shapes_and_no_weights_field(wizard):
    model = EXAMPLES / "fashion_tflite" / "fashion.tflite"
    dialog = wizard(model)
    assert is_model(model) and "1×28×28×1" in dialog.facts.text()
    assert not dialog.form.fields["weights"].editor.isEnabled()


def test_open_dimensions_are_asked_for(user, wizard, tmp_path):
    dialog = wizard(write_onnx(tmp_path / "open.onnx", OPEN_NET))
    assert "no size for dimension 2" in dialog.model_problem.message.text()
    fill(user, dialog, "shape", "1, 3, tall")
    assert not dialog.next_button.isEnabled() and not dialog.create_button.isEnabled()
    fill(user, dialog, "shape", "1, 3, 8, 6")
    assert not dialog.model_problem.isVisible() and "1×3×8×6" in dialog.facts.text()


def test_each_input_gets_its_own_samples_and_preprocessing(user, wizard, tmp_path):
    net = "(float[1,3,4,4] left, float[1,3,4,4] right) => (y) { y = Add(left, right) }"
    dialog = wizard(write_onnx(tmp_path / "pair.onnx", net))
    for place, (name, level) in enumerate((("left", 10), ("right", 200))):
        Image.new("RGB", (4, 4), (level,) * 3).save(tmp_path / f"{name}.png")
        dialog.show_page(SAMPLES)
        assert "Each input needs samples" in dialog.sample_note.text()
        user.qtbot.keyClicks(dialog.inputs, name * place)
        fill(user, dialog, "calibration", tmp_path / f"{name}.png")
    dialog.show_page(PREPROCESSING)
    fill(user, dialog, "mean", 50)
    assert "R 150 to 150" in dialog.preview.ranges.text()
    user.click(dialog.create_button)
    feeds = [dialog.project.job().feed(name) for name in ("left", "right")]
    found = [(feed.calibration.name, feed.mean) for feed in feeds]
    assert found == [("left.png", (0,)), ("right.png", (50,))]


def test_a_config_skips_what_it_states(user, wizard, tmp_path):
    folder = shutil.copytree(EXAMPLES / "fashion_nnie", tmp_path / "nnie")
    dialog = wizard(folder / "fashion.cfg")
    assert "1×1×28×28" in dialog.facts.text()
    assert not dialog.steps.buttons[PREPROCESSING].isEnabled()
    for _ in range(3):
        user.click(dialog.next_button)
    assert dialog.pages.currentIndex() == FINISH
    user.click(dialog.create_button)
    assert dialog.project.job().vendor.dialect == "nnie"


def test_the_preview_is_what_the_network_gets(tmp_path):
    pixels = np.full((4, 8, 3), (200, 100, 0), np.uint8)
    pixels[:, :2] = pixels[:, 6:] = 255  # outside the crop
    Image.fromarray(pixels).save(tmp_path / "a.png")
    settings = {
        "model": str(write_onnx(tmp_path / "open.onnx", OPEN_NET)),
        "shape": "1,3,4,4",
        "calibration": str(tmp_path / "a.png"),
        "color": "BGR",
        "resize": "none",
        "mean": "10, 20, 30",
        "scale": "0.5",
    }
    found = tasks.preview(settings, 0)
    assert found.ranges == (("B", -5, -5), ("G", 40, 40), ("R", 85, 85))
    assert (found.pixels == (255, 128, 0)).all()
