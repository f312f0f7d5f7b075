"""What all formats share: names, the choice of formats, and the bundle's folder."""

import re
from pathlib import Path

import pytest

import engine
from engine.errors import InputError
from engine.exporters.formats import FORMATS, bundle_name, formats_for
from engine.exporters.names import safe_names
from engine.exporters.writing import MANIFEST, write_folder
from engine.targets.target import find_target
from tests.exported import converted, small_model


def listing(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_names_are_safe_and_apart():
    names = ["a/b", "a.b", "a_b", "A_B", "7", "int", "NUL", "卷积", "池化", "../x", "y" * 300, ""]
    safe = safe_names(names, taken=["x"])
    assert list(safe) == names and safe["a_b"] == "a_b"
    assert len({name.lower() for name in safe.values()} - {"x", "int", "nul"}) == len(names)
    assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", name) for name in safe.values())


@pytest.mark.parametrize(
    ("target", "toolchain", "own"),
    [
        ("hi3559a", None, "nnie"),
        ("am62a", "osrt", "tidl"),
        ("nvdla-small", None, "nvdla"),
        ("nvdla-small", "tengine", "tmfile"),
        ("ethos-u55", None, "tflite"),
    ],
)
def test_a_chip_is_offered_its_own_route_first_and_no_others(target, toolchain, own):
    names = [each.name for each in formats_for(find_target(target, toolchain))]
    assert names[0] == own and set(names[1:]) <= {"onnx", "c", "openvx", "caffe"}


def test_a_bundle_is_named_after_its_job():
    names = [bundle_name(job, FORMATS["c"]) for job in ("main", "my-net", "模型", "../a: b")]
    assert names == ["main-c", "my-net-c", "模型-c", "___a__b-c"]


def test_a_second_export_replaces_ours_and_keeps_what_the_user_added(tmp_path):
    folder = tmp_path / "我的 bundle"
    write_folder(folder, {"model": b"1", "test/0/old": b"1"})
    (folder / "test/board.bin").write_bytes(b"mine")
    write_folder(folder, {"model": b"2"})
    assert listing(folder) == {"model": b"2", "test/board.bin": b"mine"}
    assert list(tmp_path.iterdir()) == [folder]


def test_what_is_not_a_bundle_is_never_replaced(tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"mine")
    for path, cause in ((tmp_path, "no export wrote"), (tmp_path / "notes.txt", "is a file")):
        with pytest.raises(InputError, match=cause):
            write_folder(path, {"notes.txt": b"ours"})
    assert listing(tmp_path) == {"notes.txt": b"mine"}


def test_a_failure_at_the_last_step_leaves_the_old_bundle(tmp_path, monkeypatch):
    write_folder(tmp_path / "out", {"model": b"1"})
    rename = Path.rename

    def failing(path, target):
        if path.suffix == ".part":
            raise OSError(28, "No space left on device")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(InputError, match="No space left"):
        write_folder(tmp_path / "out", {"model": b"2"})
    assert listing(tmp_path) == {"out/model": b"1"}


def test_formats_that_do_not_suit_say_why(tmp_path):
    net, _ = converted(small_model(tmp_path, "y = Relu(c)"), "tda4vm")
    net.save(tmp_path / "net.npu")
    stored = engine.read(tmp_path / "net.npu")
    for each, format, cause in (
        (net, "tflit", "unknown format.*tflite"),
        (net, "tflite", "arithmetic is litert, and that of tda4vm is tidl"),
        (stored, "tidl", "a compiled file does not hold"),
    ):
        with pytest.raises(InputError, match=cause):
            each.export(format, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    stored.export("onnx", tmp_path / "out")
    assert set(listing(tmp_path / "out")) == {"net.onnx", "README.md"}


def test_a_tmfile_is_written_alone(tmp_path):
    model = small_model(tmp_path, "y = Relu(c)")
    net, _ = converted(model, "nvdla-small", toolchain="tengine")
    (path,) = net.export("tmfile", tmp_path / "net.tmfile")
    assert engine.load(path).outputs == model.outputs
