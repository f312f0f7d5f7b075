"""Typed files and pictures past each limit, and those built to cost much within them."""

import io
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest

from engine.config.feed import Feed
from engine.errors import InputError
from engine.vision import open_samples, resolve_preprocessing
from tests.typed_files import TYPED, write_typed

SHAPE = (1, 3, 224, 224)
_PROJECT = "version = 1\n[[job]]\nmodel = 'a.onnx'\n"
_NET = "[prototxt_file] a\n[caffemodel_file] b\n"
_DEEP_INPUT = f"[image_list] /{'a/' * 2000}b\n[image_type] 1\n[norm_type] 0\n"


def png(width, height, depth=8, rows=0):
    """Grey and black. With no rows it is only a header, which is all that a refusal may read."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">2I5B", width, height, depth, 0, 0, 0, 0)
    pixels = zlib.compress(bytes(rows * (1 + width * depth // 8)), 1)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )


def npz_that_claims(*shape):
    """An archive that says it inflates to this many bytes, as a real bomb does."""
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        with archive.open("images.npy", "w") as member:
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(member, header)
            member.write(bytes(2**16))
        archive.getinfo("images.npy").file_size = 2**50
    return stream.getvalue()


def laughs():
    levels = (f"l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(30))
    return f"l0: &l0 [1]\n{''.join(levels)}session:\n  input_mean: *l30\n"


def dotted_keys(tables, keys):
    return "".join(f"t{table}.k{key}=1\n" for table in range(tables) for key in range(keys))


def aliased_options(value, count):
    keys = "".join(f"  key{n}: *a\n" for n in range(count))
    return f"a: &a {value}\nruntime_options:\n  tensor_bits: 8\n{keys}"


# The file's name, its content, and the refusal.
CASES = {
    "config bytes": ("nnie.cfg", lambda: "[image_list] " + "x" * 2**20, "1,048,576 bytes"),
    "config lines": ("import.txt", lambda: "inData = a\n" * 5001, "5,000 lines"),
    "config values": ("import.txt", lambda: "inWidth = " + "1 " * 65, "64 values"),
    "config list": ("config_list.txt", lambda: "1 config_list.txt\n" * 1001, "1,000 configs"),
    "YAML length": ("options.yaml", lambda: "runtime_options: " + "x" * 2**17, "131,072"),
    "YAML nesting": ("options.yaml", lambda: "runtime_options:\n" + "- " * 5000, "too deeply"),
    "YAML laughs": ("options.yaml", laughs, "input_mean cannot be"),
    "YAML aliased tables": ("options.yaml", lambda: aliased_options("{b: 1, c: 2}", 300), "500 op"),
    "YAML aliased text": ("options.yaml", lambda: aliased_options("x" * 9999, 400), "aliases"),
    "TOML bytes": ("project.toml", lambda: "#" * (2**18 + 1), "262,144 bytes"),
    "TOML key": ("project.toml", lambda: "a." * 9999 + "a = 1", "32 parts"),
    "TOML table": ("project.toml", lambda: dotted_keys(1, 201), "200 keys"),
    "TOML values": ("project.toml", lambda: f"a = [{'0,' * 5000}]", "5,000 values"),
    "jobs": ("project.toml", lambda: _PROJECT + "[[job]]\n" * 1000, "1000 jobs"),
    "TOML nesting": ("chip.toml", lambda: "a = " + "[" * 9999, "too deeply"),
    "target circle": ("chip.toml", lambda: "extends = 'chip.toml'", "in a circle"),
    "list lines": ("images.txt", lambda: "\n" * 2_000_001, "2,000,000 lines"),
    "list line": ("images.txt", lambda: "x" * 4097, "too long"),
    "label lines": ("labels.txt", lambda: "\n" * 2_000_001, "2,000,000 lines"),
    "mean bytes": ("mean.txt", lambda: "1" * (2**20 + 1), "1,048,576 bytes"),
    "JSON nesting": ("coco.json", lambda: '{"a":' + "[" * 10**6, "not COCO"),
    "picture area": ("a.png", lambda: png(9000, 9000), "80,000,000 pixels"),
    "picture side": ("a.png", lambda: png(1, 65_537), "65,536 on a side"),
    "array's picture": ("a.npz", lambda: npz_that_claims(1, 50_000, 50_000, 3), "80,000,000"),
    "array's samples": ("a.npz", lambda: npz_that_claims(10**9, 4, 4, 3), "limit is 2,000,000"),
}
# The same, but they take seconds. With no refusal they must give a result.
COSTLY = {
    "dotted keys": ("project.toml", lambda: _PROJECT + dotted_keys(24, 200), "unknown setting"),
    "YAML aliased list": ("options.yaml", lambda: aliased_options([1] * 35_000, 490), "aliases"),
    "YAML braces": ("options.yaml", lambda: "runtime_options: " + "[" * 100_000, "too deeply"),
    "unknown keys": ("import.txt", lambda: "inData=a" + "\ninWidths=1" * 4990, "is required"),
    "long key": ("import.txt", lambda: f"inData=a\n{'inWidth' * 140_000}=1", "is required"),
    "spaces": ("nnie.cfg", lambda: "[image_list] a" + " " * 10**6 + "b", "errors"),
    "deep paths": ("nnie.cfg", lambda: _NET + _DEEP_INPUT * 64, "not found"),
    "deep listed configs": ("config_list.txt", lambda: f"1 /{'a/' * 500}b\n" * 1000, "not found"),
    "missing samples": ("images.txt", lambda: f"/{'a/' * 2000}b.png\n" * 16_000, "at least 200"),
    "GBK list": ("images.txt", lambda: "图片.png\n".encode("gbk") * 7_000_000, "2,000,000 lines"),
    "table": ("classes.csv", lambda: ("a/" * 2000 + "b.png 1\n") * 16_000, "no line starts"),
    "table cells": ("classes.csv", lambda: ("ab," * 1300 + "\n") * 17_000, "6,000,000 cells"),
    "feature maps": ("maps.txt", lambda: "1 2\n" * 2_000_001, "2,000,000 lines"),
    "largest picture": ("a.png", lambda: png(8900, 8900, 16, 8900), None),
    "tallest picture": ("a.png", lambda: png(1, 65_536, 8, 65_536), None),
}


def read(path):
    if path.name in TYPED:
        return TYPED[path.name].read(path)
    steps = {"x": resolve_preprocessing(Feed(resize_like="opencv"), "x", SHAPE)}
    return open_samples({"x": path}, {"x": SHAPE}, steps)[0]


def written(folder, name, make):
    content = make()
    return write_typed(folder, name, content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("case", CASES)
def test_what_is_past_a_limit_is_refused(tmp_path, case):
    name, make, refusal = CASES[case]
    with pytest.raises(InputError, match=refusal):
        read(written(tmp_path, name, make))


_CAPPED = """
import pathlib, resource, sys
from tests.engine.test_typed_limits import InputError, read
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))  # against a hang, and no measure of speed
try:
    read(pathlib.Path(sys.argv[1]))
except InputError as error:
    print(error.message[:500])
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no limits to set")
@pytest.mark.parametrize("case", COSTLY)
def test_a_costly_file_stays_within_2_gb(tmp_path, case, pytestconfig):
    name, make, refusal = COSTLY[case]
    command = [sys.executable, "-c", _CAPPED, written(tmp_path, name, make)]
    said = subprocess.check_output(command, cwd=pytestconfig.rootpath, encoding="utf-8")
    assert refusal in said if refusal else not said
