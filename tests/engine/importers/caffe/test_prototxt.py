from pathlib import Path

import pytest

from engine.errors import InputError
from engine.importers import load
from engine.importers.caffe.prototxt import parse_prototxt, read_prototxt

PATH = Path("net.prototxt")
EXAMPLE = Path(__file__).parents[4] / "projects_examples" / "fashion_caffe"


def plain(message):
    return [
        (field.name, plain(field.value) if isinstance(field.value, tuple) else field.value.text)
        for field in message
    ]


def test_every_form_of_the_syntax():
    text = """a: 'x#y' "\\"\\101" # note {\n b: { c: [1, -2e-3]; }, d < e: MAX > f: "D:\\data" """
    assert plain(parse_prototxt(text, PATH)) == [
        ("a", 'x#y"A'),
        ("b", [("c", "1"), ("c", "-2e-3")]),
        ("d", [("e", "MAX")]),
        ("f", "D:\\data"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_and_spans_of_files_as_really_saved(tmp_path, encoding, newline):
    text = newline.join(["# 第一个卷积层的参数", "layer {", '\tname: "conv1"', "}"])
    (tmp_path / PATH).write_bytes(text.encode(encoding))
    (block,) = read_prototxt(tmp_path / PATH)
    (name,) = block.value
    assert (block.line, name.line, text[slice(*name.value.span)]) == (2, 3, "conv1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("layer {\n name: 'a'", "never closed"),
        ("name: 'a", "quotation mark"),
        ("name：'a'", "'：' has no place"),
        ("name 'a'", "expected ':'"),
        ("dim: [1 2]", "expected ','"),
        ("}", "name of a field"),
        ("name:", "end of the file"),
        ("a {" * 5000, "nested deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_syntax_errors_give_the_line(text, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_prototxt("\n" + text, PATH)
    assert caught.value.line == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_whole_network_as_an_editor_on_windows_saves_it(tmp_path, encoding):
    clean = EXAMPLE / "fashion.prototxt"
    # In GBK, the second byte of 誠 is a backslash.
    lines = [
        f"{line.replace('  ', chr(9))} \u3000# 第{number}行 '誠 \r\n"
        for number, line in enumerate(clean.read_text(encoding="utf-8").splitlines())
    ]
    path = tmp_path / "我的 网络.PROTOTXT"
    path.write_bytes("".join([*lines, " \r\n"]).encode(encoding))
    assert load(path, EXAMPLE / "fashion.caffemodel").layers == load(clean).layers
