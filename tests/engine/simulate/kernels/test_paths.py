"""A process keeps one path, so each test here starts its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite import ir

from engine.errors import InputError
from engine.simulate import kernels
from engine.simulate.kernels import paths
from engine.simulate.kernels.native import routines

HERE = Path(__file__).parent
ROOT = HERE.parents[3]
EQUALITY = [
    str(HERE / "test_equality.py"),
    str(HERE.parent / "test_measuring.py"),
    "-q",
    "-x",
    "-p",
    "no:cacheprovider",
    "-p",
    "no:pytest-qt",
]
# VNNI changes only the code for products of integers and for tables, which these do not reach.
ALIKE = "float or logarithmic or tie or pool or mean or elementwise or recode or resize or planes"
WITH_VNNI = ["-k", f"not ({ALIKE})"]
COPY = """
import logging, pathlib, sys, numpy, platformdirs
platformdirs.user_cache_path = lambda *_, **__: pathlib.Path(sys.argv[1])
logging.basicConfig(level=logging.DEBUG)
from engine.simulate.kernels import copying, tape
source, target = numpy.arange(5), numpy.zeros(5, int)
tape.Tape([[copying.copy(target, source)]])()
assert (target == source).all()
"""


def start(*arguments, path="auto"):
    environment = os.environ | {paths.VARIABLE: path, "PYTHONPATH": str(ROOT)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **pipes)


def output_of(process):
    output, _ = process.communicate()
    assert process.returncode == 0, output
    return output


@pytest.mark.parametrize("name", [name for name in kernels.PATHS if name != kernels.path()])
def test_the_other_paths_equal_the_specification(name):
    if name not in paths.available_paths():
        pytest.skip(f"this CPU lacks {paths.INSTRUCTION_SETS[name].title}")
    is_covered = name == "avxvnni" or (name, kernels.path()) == ("avx512", "vnni")
    output_of(start("-m", "pytest", *EQUALITY, *(WITH_VNNI if is_covered else ()), path=name))


@pytest.mark.skipif(paths.available_paths()[0] != "avx512", reason="for AVX-512 without VNNI")
def test_the_vnni_path_with_its_instruction_emulated():
    output_of(start(HERE / "emulated_vnni.py", *EQUALITY, *WITH_VNNI))


def test_kernels_load_on_first_use_and_the_path_is_logged_once():
    script = """
import logging, sys
logging.basicConfig(level=logging.INFO)
from engine.simulate import kernels
kernels.path()
assert "engine.simulate.kernels.native" not in sys.modules
kernels.warm_up()
"""
    assert output_of(start("-c", script)).count(f"Kernels: {paths.available_paths()[0]} (") == 1


def test_two_processes_compile_at_once_and_a_third_has_no_need_to(tmp_path):
    first = [start("-c", COPY, tmp_path) for _ in range(2)]
    assert "Compiling" in "".join(map(output_of, first))
    assert "Compiling" not in output_of(start("-c", COPY, tmp_path))


def test_a_damaged_cache_file_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setattr(routines, "cache_folder", lambda: tmp_path)
    whole = routines._cached("empty", ir.Module)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert routines._cached("empty", ir.Module) == whole
    assert file.read_bytes().endswith(whole)


def test_kernels_work_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot be written" in output_of(start("-c", COPY, tmp_path / "file"))


def test_bad_choices_are_refused(monkeypatch):
    with pytest.raises(InputError, match="'neon' is not a kernel path"):
        paths.resolve("neon")
    monkeypatch.setattr(paths, "available_paths", lambda: ("portable",))
    with pytest.raises(InputError, match="lacks AVX2"):
        paths.resolve("avx2")
