import pytest

from engine.cli.quoting import windows_line


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"D:\模型\net.onnx", r"D:\模型\net.onnx"),
        ("a&calc", '"a&calc"'),
        ('a"&calc', '"a""&calc"'),
        ("C:\\my nets\\", '"C:\\my nets\\\\"'),
        ("", '""'),
    ],
)
def test_a_word_stays_one_word_on_windows(word, quoted):
    assert windows_line(["--job", word]) == f"--job {quoted}"
