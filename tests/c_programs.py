"""Compiling exported C strictly, with the sanitizers, and running it."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from engine.exporters.names import safe_names
from tests.exported import specified_tensors

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


@cache
def _workshop():
    return tempfile.TemporaryDirectory()


@cache
def _obstacle():
    if not shutil.which("gcc"):
        return "gcc is not installed"
    source = Path(_workshop().name) / "empty.c"
    source.write_text("int main(void) { return 0; }\n")
    program = source.with_suffix(".exe")
    linked = subprocess.run(["gcc", *SANITIZERS, source, "-o", program], capture_output=True)
    if linked.returncode or run(program).returncode:
        return "gcc's sanitizer libraries are not installed, or do not run here"
    return None


def _gcc(*arguments):
    result = subprocess.run(["gcc", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def _object(source, flags):
    """A file that is the same in many bundles is compiled once."""
    text = source.read_bytes()
    own = sorted(source.parent.glob("*_net*.h")) if b"_net" in text else []
    key = hashlib.sha256(b"".join([text, *map(Path.read_bytes, own), repr(flags).encode()]))
    result = Path(_workshop().name) / f"{key.hexdigest()}.o"
    if not result.exists():
        includes = ["-I", source.parent]
        _gcc(*STRICT, *SANITIZERS, *flags, *includes, "-c", source, "-o", result)
    return result


def build(sources, program, *flags):
    if reason := _obstacle():
        pytest.skip(reason)
    _gcc(*SANITIZERS, *(_object(source, flags) for source in sources), "-o", program)
    return program


def run(program, *arguments, **environment):
    return subprocess.run(
        [program, *arguments], capture_output=True, encoding="utf-8", env=os.environ | environment
    )


def assert_bundle_matches(folder, *flags):
    """A C bundle's own test program passes on every sample."""
    program = build(sorted(folder.glob("*.c")), folder / "run_sample", *flags)
    samples = sorted((folder / "test").iterdir())
    assert samples
    for sample in samples:
        result = run(program, sample)
        assert result.returncode == 0, result.stdout + result.stderr
        assert " 0 of " in result.stdout
    return program


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)


def write_specified_sample(folder, network, inputs, outputs):
    """Test data as a bundle has it, but from the specification, which needs no compiling."""
    reals = {}
    for tensor, codes in specified_tensors(network, inputs).items():
        reals.setdefault(tensor.name, tensor.coding.decode(codes))
    for side, names in (("inputs", [t.name for t in network.inputs]), ("expected", outputs)):
        (folder / side).mkdir(parents=True, exist_ok=True)
        for name, stem in safe_names(names).items():
            np.save(folder / side / f"{stem}.npy", np.asarray(reals[name], order="C"))
