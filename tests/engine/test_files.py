import pytest

from engine.errors import InputError
from engine.files import read_bytes, read_text, read_typed_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text", ["", "a", "# 量化\r\n[key] 数据/狗.jpg\n", "<b>=1\n" * 9000 + "网络"]
)
def test_text_is_read_and_stored_again_as_it_was(tmp_path, text, encoding):
    path = tmp_path / "typed.txt"
    path.write_bytes(text.encode(encoding))
    assert read_typed_file(path).content == text
    assert read_typed_file(path).encode() == path.read_bytes()
    assert read_text(path) == text.replace("\r", "")


def test_utf_8_wins_where_gbk_would_decode_too(tmp_path):
    (tmp_path / "short.txt").write_bytes("Seë".encode())
    assert read_text(tmp_path / "short.txt") == "Seë"


def test_what_cannot_be_read_is_named(tmp_path):
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    for read, cause in [
        (lambda: read_text(tmp_path / "binary"), "not a text file"),
        (lambda: read_text(tmp_path / "absent"), "no such file"),
        (lambda: read_text(tmp_path), "is a folder"),
        (lambda: read_bytes(tmp_path / "binary", limit=255), "larger than the limit"),
    ]:
        with pytest.raises(InputError, match=cause):
            read()
