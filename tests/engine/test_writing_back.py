"""A choice of 16-bit layers, saved in the user's own files."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import projects_examples
from engine import InputError
from engine.cli import commands
from engine.net.tuning import Point
from engine.pipeline.loading import load_model, recipe_of
from engine.pipeline.writing_back import write_back, written_back
from engine.project import open_job


def example(name, folder):
    return Path(shutil.copytree(Path(projects_examples.__file__).parent / name, folder / name))


def as_saved_on_windows(path):
    text = "# 注释\n" + path.read_text(encoding="utf-8")
    path.write_bytes(text.replace("\n", "\r\n").encode("gb18030"))
    return path.read_bytes()


def point(inputs=(), outputs=()):
    return Point(inputs, outputs, 1.0, 1.0, 30.0, True)


def recipe(folder):
    job = open_job(folder)
    return recipe_of(job, load_model(job))


def test_marks_replace_the_earlier_ones_and_nothing_else_changes(tmp_path):
    folder = example("fashion_nnie", tmp_path)
    prototxt, config = folder / "fashion.prototxt", folder / "fashion.cfg"
    config.write_text(config.read_text().replace("[compile_mode] 2", "[compile_mode] 0"))
    before = [as_saved_on_windows(path) for path in (prototxt, config)]
    assert write_back(open_job(folder), point(("conv2",))) == [prototxt, config]
    assert recipe(folder).wide_inputs == {"conv2_hp"}
    wanted = before[0].replace(b'_hp"', b'"').replace(b'name: "conv2"', b'name: "conv2_hp"')
    assert prototxt.read_bytes() == wanted
    assert config.read_bytes() == before[1].replace(b"[compile_mode] 0", b"[compile_mode] 2")
    assert written_back(open_job(folder), point(("conv2_hp",))) == {}


def test_tidl_s_lists_are_set_and_emptied(tmp_path):
    folder = example("fashion_tidl", tmp_path)
    config = folder / "tidl_import_fashion.txt"
    before = as_saved_on_windows(config)
    write_back(open_job(folder), point(outputs=("pool", "classifier")))
    assert recipe(folder).wide_outputs == {"pool", "classifier"}
    assert config.read_bytes().startswith(before) and config.read_bytes().endswith(b"\r\n")
    write_back(open_job(folder), point())
    assert config.read_bytes() == before


def test_a_job_without_such_files_is_refused(tmp_path):
    with pytest.raises(InputError, match="export a bundle"):
        write_back(open_job(example("fashion_onnx", tmp_path)), point())


@pytest.mark.slow
@pytest.mark.parametrize("command", [commands.run, commands.convert])
def test_the_flag_saves_what_precision_auto_chose(tmp_path, command):
    folder = example("fashion_nnie", tmp_path)
    refused = CliRunner().invoke(command, [str(folder), "--write-back"])
    assert "precision=auto" in str(refused.exception)
    done = CliRunner().invoke(command, [str(folder), "--write-back", "--set", "precision=auto"])
    assert done.exit_code == 0
    assert len(recipe(folder).wide_inputs) > 1
