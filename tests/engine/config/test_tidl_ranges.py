import pytest

from engine import InputError
from engine.config.tidl_ranges import read_ranges

TEXT = """num_layers: 2
layers { layer_name: "x_netFormat" outputs { min: 0 max: 255 } }
layers { layer_name: "a=b:0" outputs { min: -2 max: 3.5 } bias { size: 1 value: 0.5 } }
"""


def test_output_ranges_are_read(tmp_path):
    (tmp_path / "ranges").write_bytes(b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode())
    assert read_ranges(tmp_path / "ranges") == ("x=0.0:255.0", "a=b:0=-2.0:3.5")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("s: 2", "s: 3", "num_layers is 3"), ("-2", "4", "a=b:0.*min"), ("bias", "bais", ":3.*bais")],
)
def test_a_faulty_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "ranges").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_ranges(tmp_path / "ranges")
