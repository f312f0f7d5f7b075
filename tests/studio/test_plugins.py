"""From an unknown layer to a run: the outline, the question of trust, and nothing run before it."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QPushButton

from engine.examples import copy_example
from studio.dialogs.plugins.strip import PluginStrip

UNFINISHED = 'raise NotImplementedError("return a list of one array")'
FINISHED = "return [x * weight[:, None, None] + weight2[:, None, None]]"


def test_an_unknown_layer_is_written_trusted_and_run(user, tmp_path):
    folder, ran = copy_example("fashion_plugin"), tmp_path / "ran"
    project = folder / "project.toml"
    settings = project.read_text().replace('plugins = "affine_channel.py"', "sample_count = 1")
    project.write_text(settings + "calibration_count = 2\n")
    user.window.open_project(project)
    strip = user.window.findChild(PluginStrip)
    user.wait(strip.unknown.isVisible)
    modes = user.panels.modes  # the strip takes height from it, and no view may drop off
    user.wait(lambda: modes.widgetForAction(modes.actions()[-1]).isVisible())

    def complete():
        if (dialog := QApplication.activeModalWidget()) is not None:
            text = dialog.source.toPlainText().replace(UNFINISHED, FINISHED)
            dialog.source.setPlainText(f"{text}\nopen({str(ran)!r}, 'w').close()\n")
            user.click(dialog.yes)

    typist = QTimer(interval=20, timeout=complete)  # the outline comes from a worker
    typist.start()
    user.click(strip.unknown.findChild(QPushButton))
    user.wait(strip.untrusted.isVisible)
    typist.stop()
    user.settle()
    assert user.document.text("plugins") == "custom_layers.py"
    assert user.document.survey.verdicts.simulates and not strip.unknown.isVisible()

    with user.in_dialog(lambda dialog: dialog.reject()):
        user.start()
    assert not user.runner.running and not ran.exists()

    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with user.in_dialog(lambda dialog: user.click(dialog.yes)):
        strip.review_action.trigger()
    assert not strip.untrusted.isVisible()
    assert files == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    user.document.set_text("target", "int8")  # and so another survey
    user.settle()
    assert not ran.exists()

    user.run()
    assert not user.notice
    assert ran.exists()
    assert any("scale3" in layer.sources for layer in user.document.layers)

    with user.in_dialog(lambda dialog: user.click(dialog.yes)):
        strip.review_action.trigger()
    assert strip.untrusted.isVisible()
