import shutil

import pytest

from engine import examples
from engine.errors import InputError


@pytest.fixture(autouse=True)
def catalogue(tmp_path, monkeypatch):
    for name, extra in [("big", "download.toml"), ("small", "samples/a.png")]:
        folder = tmp_path / "shipped" / name
        (folder / extra).parent.mkdir(parents=True)
        (folder / extra).touch()
        (folder / "project.toml").write_text(f'version = 1\ntitle = "{name}!"\n[[job]]\n')
    monkeypatch.setattr(examples, "EXAMPLES_FOLDER", tmp_path / "shipped")
    monkeypatch.setenv("NPU_STUDIO_HOME", str(tmp_path / "home"))


def test_offline_examples_come_first():
    small, big = examples.examples()
    assert (small.title, small.needs_download, small.thumbnail.name) == ("small!", False, "a.png")
    assert (big.name, big.needs_download, big.thumbnail) == ("big", True, None)


def test_a_copy_keeps_the_users_changes(tmp_path):
    copy = examples.copy_example("small")
    assert copy == tmp_path / "home/small"
    (copy / "samples/a.png").unlink()
    assert not (examples.copy_example("small") / "samples/a.png").exists()


def test_a_failed_copy_leaves_nothing(tmp_path, monkeypatch):
    def full_disk(source, destination):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", full_disk)
    with pytest.raises(InputError, match="No space left"):
        examples.copy_example("small")
    assert list((tmp_path / "home").iterdir()) == []


def test_an_unrelated_folder_is_not_replaced(tmp_path):
    (tmp_path / "small").mkdir()
    (tmp_path / "small/notes.txt").touch()
    with pytest.raises(InputError, match="cannot be copied"):
        examples.copy_example("small", tmp_path)
    assert [file.name for file in (tmp_path / "small").iterdir()] == ["notes.txt"]


def test_an_unknown_name_lists_the_examples():
    with pytest.raises(InputError, match="small, big"):
        examples.copy_example("medium")
