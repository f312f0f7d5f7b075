import click
import numpy as np
import pytest
from PIL import Image

from engine.cli.utilities import data
from engine.config.vendor.nnie import read_channel_means
from engine.errors import InputError
from engine.importers.caffe.caffemodel import BlobProto, read_mean_blob
from engine.vision.lists import sample_files
from tests.command_line import Outcome

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 10, 3), np.uint8)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "图片 1"
    folder.mkdir()
    for name, pixels in zip(
        ("#1.png", "p2.png", "p2.bmp", "p10.PNG"), PIXELS[[0, 2, 1, 3]], strict=True
    ):
        Image.fromarray(pixels).save(folder / name)
    (folder / "notes.md").write_text("no picture")
    return folder


@pytest.fixture
def run(capsys):
    def run(*arguments):
        data.main([*map(str, arguments), "--json"], standalone_mode=False)
        return Outcome(["data"], 0, *capsys.readouterr()).json

    return run


@pytest.mark.parametrize("options", [(), ("--absolute",)])
@pytest.mark.parametrize("place", ["list.txt", "../lists/list.txt"])
def test_a_list_reads_back(run, folder, place, options):
    out = (folder / place).resolve()
    assert run("list", folder, "--out", out, *options)["pictures"] == 4
    listed = [file.path.resolve() for file in sample_files(out, "list", None)]
    assert listed == [folder / name for name in ("#1.png", "p2.bmp", "p2.png", "p10.PNG")]
    assert out.read_text("utf-8").startswith(".") != bool(options)
    run("list", folder, "--out", out, "--count", 2)
    assert [file.path.name for file in sample_files(out, "list", None)] == ["#1.png", "p2.png"]


def test_means(run, folder, tmp_path):
    run("mean", folder, "--out", text := tmp_path / "mean.txt", "--color", "rgb")
    np.testing.assert_allclose(read_channel_means(text), PIXELS.mean((0, 1, 2)), atol=1e-3)
    run("mean", folder, "--out", blob := tmp_path / "mean.binaryproto")
    np.testing.assert_allclose(read_mean_blob(blob), PIXELS.mean(0).transpose(2, 0, 1)[::-1])
    # Fields 1 to 4 as varints, then field 5 packed: 720 bytes of floats.
    assert blob.read_bytes()[:11] == bytes.fromhex("0801 1003 1806 200a 2ad005")
    run("mean", folder, "--out", blob, "--size", "4x2", "--color", "grey")
    assert len(BlobProto.FromString(blob.read_bytes()).data) == 8
    assert read_mean_blob(blob).shape == (1, 2, 4)


def test_planar_frames_with_a_stride(run, folder, tmp_path):
    run("convert", folder, "--out", tmp_path / "out", "--stride", 16)
    for name, pixels in zip(("#1", "p2", "p2~2", "p10"), PIXELS, strict=True):
        frame = np.fromfile(tmp_path / "out" / f"{name}.bgr", np.uint8).reshape(3, 6, 16)
        np.testing.assert_array_equal(frame[::-1, :, :10], pixels.transpose(2, 0, 1))
        assert not frame[..., 10:].any()


@pytest.mark.parametrize(("format", "rows"), [("yuv420sp", 1), ("yuv422sp", 2)])
def test_yuv_has_bt601s_colour_bars_with_v_first(run, tmp_path, format, rows):
    bars = np.array([[[255, 0, 0]] * 2 + [[0, 0, 255]] * 2] * 2, np.uint8)
    Image.fromarray(bars).save(tmp_path / "bars.png")
    run("convert", tmp_path / "bars.png", "--out", tmp_path, "--format", format, "--stride", 5)
    expected = [81, 81, 41, 41, 0] * 2 + [240, 90, 110, 240, 0] * rows
    assert list((tmp_path / "bars.yuv").read_bytes()) == expected


def test_opencv_decodes_yuv420sp_as_nv21(run, tmp_path):
    cv2 = pytest.importorskip("cv2")
    pixels = PIXELS[0].repeat(2, 0).repeat(2, 1)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    run("convert", tmp_path / "a.png", "--out", tmp_path, "--format", "yuv420sp")
    frame = np.fromfile(tmp_path / "a.yuv", np.uint8).reshape(18, 20)
    assert np.abs(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV21) - pixels.astype(int)).max() <= 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("convert", "--format", "yuv420sp", "--size", "5x4"), "even width and height"),
        (("convert", "--stride", "9"), "stride of 9"),
        (("convert", "--size", "big"), "WIDTHxHEIGHT"),
        (("convert", "--size", "99999x99999"), "up to"),
        (("mean",), "end the name in .txt"),
    ],
)
def test_refusals_write_nothing(run, folder, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments, folder, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_unfit_pictures_are_named(run, folder, tmp_path):
    Image.new("RGB", (3, 3)).save(folder / "small.png")
    with pytest.raises(InputError, match=r"small\.png: a mean image needs pictures of one size"):
        run("mean", folder, "--out", tmp_path / "mean.binaryproto")
    (folder / "broken.jpg").write_bytes(b"no")
    with pytest.raises(InputError, match=r"broken\.jpg: this is not a picture"):
        run("convert", folder, "--out", tmp_path / "out")
    with pytest.raises(click.BadParameter):
        run("list", folder, "--out", tmp_path / "list.txt", "--count", 0)
