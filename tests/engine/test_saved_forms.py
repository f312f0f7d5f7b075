"""Every reader of typed files and pictures, on files as people save them."""

import io
import os
import sys

import numpy as np
import pytest
from PIL import Image

from engine.config.vendor import VendorConfig
from engine.errors import InputError
from engine.evaluation.truth.coco import OutlinedAnnotation, RunLengths
from engine.evaluation.truth.masks import Outlines
from engine.project import Project
from engine.vision.lists import sample_files
from engine.vision.pictures import decode_picture, read_picture
from tests.typed_files import TYPED, write_typed
from tests.vendor_configs import touch


def commented(typed):
    return "# 量化配置：模型路径\n" * typed.has_comments + typed.spelled()


FORMS = {
    "plain": lambda typed: typed.spelled().encode(),
    "byte-order mark": lambda typed: typed.spelled().encode("utf_8_sig"),
    "CRLF": lambda typed: typed.spelled().replace("\n", "\r\n").encode(),
    "GBK": lambda typed: commented(typed).replace("\n", "\r\n").encode("gbk"),
    "UTF-16": lambda typed: commented(typed).encode("utf_16"),
    "big-endian UTF-16": lambda typed: f"\ufeff{commented(typed)}".encode("utf_16_be"),
    "tabs": lambda typed: typed.spelled(gap="\t").encode(),
    "trailing spaces": lambda typed: typed.spelled().replace("\n", "  \n").encode(),
    "empty lines": lambda typed: f"\n{typed.spelled()}".replace("\n", "\n\n").encode(),
    "no last newline": lambda typed: typed.spelled().rstrip().encode(),
    "backslashes": lambda typed: typed.spelled(separator="\\").encode(),
}
# Feature maps run to gigabytes, and are read by their places in the file.
REFUSED = {("maps.txt", "UTF-16"), ("maps.txt", "big-endian UTF-16")}


@pytest.mark.parametrize("name", TYPED)
def test_a_typed_file_reads_alike_however_it_is_saved(tmp_path, name):
    typed = TYPED[name]
    for form, save in FORMS.items():
        path = write_typed(tmp_path, name, save(typed))
        if (name, form) in REFUSED:
            with pytest.raises(InputError, match="as UTF-8"):
                typed.read(path)
        else:
            assert typed.read(path) == typed.expected, form


@pytest.mark.parametrize(
    ("name", "key", "old", "new"),
    [
        ("nnie.cfg", "data_scale", "0.5", "0.25"),
        ("import.txt", "numParamBits", "7", "5"),
        ("options.yaml", "preprocess.resize", "9", "12"),
        ("project.toml", "name", "one", "two"),
    ],
)
def test_an_edit_changes_its_value_and_no_other_byte(tmp_path, name, key, old, new):
    typed = TYPED[name]
    edited = typed._replace(text=typed.text.replace(old, new))
    for form in ("byte-order mark", "GBK", "UTF-16", "tabs", "trailing spaces", "no last newline"):
        save = FORMS[form]
        path = write_typed(tmp_path, name, save(typed))
        if name == "project.toml":
            (file := Project.open(path)).set_value(None, key, new)
        else:
            (file := VendorConfig.read(path)).set_value(key, new)
        file.save()
        assert path.read_bytes() == save(edited), form


@pytest.mark.parametrize(
    "name", ["nnie.cfg", "import.txt", "options.yaml", "config_list.txt", "images.txt", "pairs.txt"]
)
def test_gbk_that_passes_for_utf_8_is_named_as_the_likely_cause(tmp_path, name):
    assert "目录".encode("gbk").decode() != "目录"
    text = TYPED[name].text.replace("@|", "目录")
    path = write_typed(tmp_path, name, TYPED[name]._replace(text=text).spelled().encode("gbk"))
    with pytest.raises(InputError, match="such as GBK: save it as UTF-8"):
        TYPED[name].read(path)


def test_a_project_in_such_gbk_is_told_so_when_its_files_are_opened(tmp_path):
    text = "version = 1\n[[job]]\nmodel = '目录.onnx'\nsamples = '目录'\nlabels = 'absent.txt'"
    job = Project.open(write_typed(tmp_path, "project.toml", text.encode("gbk"))).job()
    for read in (lambda: read_picture(job.model), lambda: sample_files(job.samples, "auto", None)):
        with pytest.raises(InputError, match="such as GBK"):
            read()
    with pytest.raises(InputError, match=r"no such file$"):
        read_picture(job.labels)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("project.toml", "= 1", "=\xa01", ":1: .*no-break space"),
        ("project.toml", "'one'", "“one”", ":3: .*left double quotation mark"),
        ("project.toml", "'b.onnx'", '"c:\\dir"', ":10: .*between single quotes"),
        ("chip.toml", "'int8'", '"my\\chip.toml"', ":2: .*between single quotes"),
        ("options.yaml", "resize: ", "resize:\xa0", "no-break space"),
        ("mean.txt", "104.5", "104,5 117,3", ":1: .*decimals with a point"),
        ("pairs.txt", "c.png 1", "c.png yes", ":1: each line is"),
    ],
)
def test_what_cannot_be_taken_as_typed_names_its_cause(tmp_path, name, old, new, cause):
    path = write_typed(tmp_path, name, TYPED[name].spelled().replace(old, new).encode())
    with pytest.raises(InputError, match=cause):
        TYPED[name].read(path)


def test_a_row_that_misses_its_sample_is_warned_of(tmp_path, caplog):
    text = TYPED["classes.csv"].spelled() + "dd.png, cat\n"
    TYPED["classes.csv"].read(write_typed(tmp_path, "classes.csv", text.encode()))
    assert "no class to 1 sample, and its line 4 names none of them: dd.png" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "Label;File name\ndog;a.png\ncat;b c.png\n",
        ",path,width,class\n0,a.png,640,1\n1,b c.png,480,0\n",  # as pandas saves it
        "file,class\na.png,1.000000000000000000e+00\nb c.png,0.0\nTotal\n",
    ],
)
def test_a_tables_headings_say_which_columns_count(tmp_path, text):
    path = write_typed(tmp_path, "classes.csv", text.encode())
    assert TYPED["classes.csv"].read(path) == [1, 0, None]


def test_an_empty_cell_does_not_shift_a_tables_columns(tmp_path):
    path = write_typed(tmp_path, "classes.csv", b",file,class,rank\n0,a.png,1,0\n1,d.png,,1\n")
    with pytest.raises(InputError, match=":3: 3 of this line's 4 cells"):
        TYPED["classes.csv"].read(path)


def test_runs_that_stop_short_of_the_picture_are_refused():
    def painted(counts):
        found = OutlinedAnnotation(1, 1, (0, 0, 1, 1), segmentation=RunLengths(counts, (6, 8)))
        return Outlines("a.png", (6, 8), [(1, found)]).paint((6, 8))

    assert painted([7, 20, 21]).sum() == painted("7d0e0").sum() == 20
    for counts in ([7, 20], "7d0", "7d"):
        with pytest.raises(InputError, match="no valid segmentation"):
            painted(counts)


COLOURS = np.array([[(255, 0, 0), (0, 255, 0), (0, 0, 255)], [(0,) * 3, (128,) * 3, (255,) * 3]])
RGB = COLOURS.repeat(16, 0).repeat(16, 1).astype(np.uint8)
GREY = RGB[..., 0]


def decoded(picture, format, **options):
    picture.save(stream := io.BytesIO(), format, **options)
    return np.asarray(decode_picture(stream.getvalue(), "picture")).astype(int)


def assert_looks_like(pixels, expected):
    assert pixels.shape == expected.shape
    assert np.abs(pixels - expected)[8::16, 8::16].max() <= 3  # the middle of each patch


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_orientation_is_undone(format):
    turned = RGB.swapaxes(0, 1)
    stored = [RGB, RGB[:, ::-1], RGB[::-1, ::-1], RGB[::-1]]
    stored += [turned, turned[::-1], turned[::-1, ::-1], turned[:, ::-1]]
    for orientation, pixels in enumerate(stored, 1):
        exif = Image.Exif()
        exif[0x0112] = orientation
        assert_looks_like(decoded(Image.fromarray(pixels), format, exif=exif, lossless=True), RGB)


def test_every_kind_of_pixel_becomes_the_same_eight_bits():
    half_clear = np.full(GREY.shape, 100, np.uint8)
    palette = Image.fromarray(RGB).quantize(6)
    inks = Image.frombytes("CMYK", palette.size, np.dstack([255 - RGB, 0 * GREY]).tobytes())
    deep = Image.fromarray(GREY.astype(np.uint16) * 257)
    for picture, formats, expected in [
        (palette, "PNG GIF BMP TIFF", RGB),
        (Image.fromarray(np.dstack([RGB, half_clear])), "PNG TIFF", RGB),
        (Image.fromarray(np.dstack([GREY, half_clear])), "PNG TIFF", GREY),
        (inks, "JPEG TIFF", RGB),
        (deep, "PNG TIFF PPM JPEG2000", GREY),
        (Image.fromarray(GREY > 200), "PNG BMP", (GREY > 200) * 255),
    ]:
        for format in formats.split():
            assert_looks_like(decoded(picture, format), expected)
    assert_looks_like(decoded(palette, "PNG", transparency=bytes([0, 90, 255])), RGB)


def test_a_folder_gives_its_pictures_and_not_its_stray_files(tmp_path):
    pictures = ["2.JPG", "10.Png", "web.jfif", "图 1.JPEG"]
    strays = ["Thumbs.db", "desktop.ini", ".DS_Store", "._2.JPG", "2.JPG.xmp", "__MACOSX/._2.JPG"]
    touch(tmp_path, *pictures, *strays, "old.jpg/notes.txt")
    assert [file.name for file in sample_files(tmp_path, "auto", None)] == pictures


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every name is text")
def test_a_name_left_in_gbk_by_an_archive_is_named_as_the_cause(tmp_path):
    name = os.fsdecode("模型".encode("gbk"))
    touch(tmp_path, f"{name}/a.png")
    (tmp_path / name / "project.toml").write_bytes(b"version = 1\n[[job]]\nmodel = 'a.onnx'")
    for read in (Project.open(tmp_path / name).job, lambda: sample_files(tmp_path, "auto", None)):
        with pytest.raises(InputError, match=r"\\xd0.* in GBK: rename it"):
            read()
