"""From the user's file to an exported bundle, in the real window."""

import shlex
import shutil

import onnx
import pytest
from PySide6.QtCore import QPoint

import engine
from tests.shared_data import SHARED, needs_shared


def choose(user, button):
    user.click(button, QPoint(8, button.height() // 2))


def in_export_dialog(user, act):
    def when_ready(dialog):
        user.wait(lambda: dialog.routes or dialog.notice.isVisible())
        user.wait(lambda: all(button.isVisible() for button in dialog.routes.values()))
        act(dialog)

    action = user.window.exports.bundle
    assert action.isEnabled() and action in user.window.menus.file.actions()
    with user.in_dialog(when_ready):
        action.trigger()
    assert not user.notice


def export(user, dialog):
    user.click(dialog.export_button)
    user.wait(dialog.export_button.isEnabled)
    return dialog.notice.message.text()


def test_the_dialog_offers_the_chips_routes_and_writes_a_bundle(user, tmp_path):
    assert not user.window.exports.bundle.isEnabled()
    user.open_example()
    user.document.set_values({"target": "tda4vm", "calibration_count": 4}, "chip")

    def act(dialog):
        assert list(dialog.routes) == ["tidl", "onnx", "c", "openvx", "caffe"]
        assert "TDA4VM" in dialog.heading.text() and dialog.destination.text().endswith("-tidl")
        choose(user, dialog.routes["onnx"])
        usual = dialog.destination.text()
        assert shlex.split(dialog.command.line.text())[-4:] == ["--format", "onnx", "--to", usual]

        user.type(dialog.destination, user.document.folder)
        assert "no export wrote" in export(user, dialog) and not dialog.open_button.isVisible()
        user.type(dialog.destination, tmp_path / "bundle")
        assert not export(user, dialog) and dialog.open_button.isVisible()

    in_export_dialog(user, act)
    onnx.checker.check_model(*(tmp_path / "bundle").glob("*.onnx"))
    assert list((tmp_path / "bundle/test/0/expected").glob("*.npy"))


def own_bundle(user, format, folder):
    """Take the route that the dialog proposes."""

    def act(dialog):
        assert dialog.routes[format].isChecked()
        user.type(dialog.destination, folder)
        assert not export(user, dialog)

    in_export_dialog(user, act)
    assert (folder / "README.md").is_file() and list(folder.glob("test/0/expected/*.npy"))
    return folder


def through_the_wizard(user, model, target, calibration):
    def act(dialog):
        user.wait(lambda: dialog.is_idle)
        user.click(dialog.next_button)
        choose(user, dialog.chips.buttons[target])
        user.click(dialog.next_button)
        user.type(dialog.form.fields["calibration"].editor, calibration)
        while not (dialog.create_button.isVisible() and dialog.create_button.isEnabled()):
            user.wait(lambda: dialog.is_idle)
            user.click(dialog.next_button)
        user.wait(lambda: dialog.is_idle)
        user.click(dialog.create_button)

    with user.in_dialog(act):
        assert user.window.open_project(model)


def few_pictures(source, folder):
    folder.mkdir(parents=True)
    for picture in sorted(source.iterdir())[:3]:
        shutil.copy(picture, folder)
    return folder


def errors_of(model, target):
    return [each.message for each in engine.check(model, target) if each.severity == "error"]


@needs_shared
@pytest.mark.slow
def test_mobilefacenet_from_its_cfg(user, tmp_path):
    """The published config is not changed: the files are put where it looks for them."""
    root, zoo = tmp_path / "face", SHARED / "zoo/caffe/mobilefacenet"
    pictures = few_pictures(SHARED / "data/faces/s01", root / "data/images")
    (pictures / "imageList.txt").write_text("\n".join(map(str, sorted(pictures.iterdir()))))
    (root / "data/pixel_mean.txt").write_text("127.5\n" * 3)
    (root / "mark_prototxt").mkdir()
    prototxt = root / "mark_prototxt/mobilefacenet_mark_nnie_20210205133124.prototxt"
    shutil.copy(*zoo.glob("*.prototxt"), prototxt)
    shutil.copy(*zoo.glob("*.caffemodel"), root / "data/mobilefacenet.prototxt.caffemodel")
    shutil.copy(SHARED / "corpus/nnie/configs/quoted/mobilefacenet.cfg", root)

    assert user.window.open_project(root / "mobilefacenet.cfg")
    user.run()
    assert not user.notice and user.document.report
    bundle = own_bundle(user, "nnie", tmp_path / "bundle")
    model = engine.load(*bundle.glob("*.prototxt"), *bundle.glob("*.caffemodel"))
    assert list(bundle.glob("*.cfg")) and not errors_of(model, "hi3559a")
    assert [shape[1] for shape in model.outputs.values()] == [128]


@needs_shared
@pytest.mark.slow
def test_yolox_nano_for_tda4vm(user, tmp_path):
    pictures = few_pictures(SHARED / "data/coco128/images", tmp_path / "yolox/pictures")
    shutil.copy(SHARED / "zoo/onnx/yolox_nano/yolox_nano.onnx", pictures.parent)
    through_the_wizard(user, pictures.parent / "yolox_nano.onnx", "tda4vm", pictures)
    bundle = own_bundle(user, "tidl", tmp_path / "bundle")
    (path,) = bundle.glob("*.onnx")
    onnx.checker.check_model(path)
    assert not errors_of(engine.load(path), "tda4vm")


@needs_shared
@pytest.mark.slow
def test_resnet_18_for_nvdla(user, tmp_path):
    pictures = few_pictures(SHARED / "data/coco128/images", tmp_path / "resnet/pictures")
    for name in ("deploy.prototxt", "resnet-18.caffemodel"):
        shutil.copy(SHARED / "corpus/nvdla/compiled/resnet18_cifar10" / name, pictures.parent)
    through_the_wizard(user, pictures.parent / "deploy.prototxt", "nvdla-small", pictures)
    bundle = own_bundle(user, "nvdla", tmp_path / "bundle")
    model = engine.load(*bundle.glob("*.prototxt"), *bundle.glob("*.caffemodel"))
    assert list(bundle.glob("*.json")) and not errors_of(model, "nvdla-small")
