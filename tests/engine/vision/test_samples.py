import tracemalloc

import cv2
import numpy as np
import pytest
from PIL import Image

from engine.config.feed import Feed
from engine.errors import InputError
from engine.vision import open_samples, read_labels, resolve_preprocessing
from tests.shared_data import SHARED, needs_shared

RGB = (1, 3, 5, 8)
GREY = (1, 1, 5, 8)


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def samples(path, shape=RGB, limit=None, **feed):
    steps = resolve_preprocessing(Feed(**feed), "x", shape)
    return open_samples({"x": path}, {"x": shape}, {"x": steps}, limit)


def values(path, shape=RGB, **feed):
    arrays = [sample.inputs["x"] for sample in samples(path, shape, **feed)]
    assert all(array.shape == shape and array.dtype == np.float32 for array in arrays)
    return np.concatenate(arrays)


def save(path, pixels=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(noise(5, 8, 3) if pixels is None else pixels).save(path)
    return path


def test_crop_colour_mean_and_scale_match_opencv(tmp_path):
    path = save(tmp_path / "a.png", noise(9, 12, 3))
    feed = {"resize": "none", "color": "BGR", "mean": (104, 117, 123), "scale": (0.017,)}
    expected = cv2.dnn.blobFromImage(cv2.imread(str(path))[2:7, 2:10], 0.017, mean=feed["mean"])
    np.testing.assert_allclose(values(path, **feed), expected, atol=1e-6)
    last = values(path, (1, 5, 8, 3), **feed)
    np.testing.assert_allclose(last, expected.transpose(0, 2, 3, 1), atol=1e-6)


@pytest.mark.parametrize(("resize", "size"), [("stretch", (32, 32)), ("shorter_side", (48, 32))])
def test_resizing_equals_a_whole_resize_and_then_a_crop(tmp_path, resize, size):
    path = save(tmp_path / "a.png", noise(100, 150, 3))
    whole = np.asarray(Image.fromarray(noise(100, 150, 3)).resize(size, Image.Resampling.BILINEAR))
    left = (size[0] - 28) // 2
    got = values(path, (1, 28, 28, 3), resize=resize, resize_to=(32,))
    np.testing.assert_allclose(got[0], whole[2:30, left : left + 28], atol=1)


@pytest.mark.parametrize("shape", [GREY, RGB])
@pytest.mark.parametrize(
    ("name", "mode", "color"),
    [
        ("a.png", "RGB", (200, 200, 200)),
        ("a.png", "L", 200),
        ("a.png", "LA", (200, 9)),
        ("a.png", "RGBA", (200, 200, 200, 9)),
        ("a.gif", "P", (200, 200, 200)),
        ("a.JPG", "CMYK", (0, 0, 0, 55)),
        ("a.png", "I;16", 200 * 257),
        ("a.pgm", "I;16", 200 * 257),
        ("a.tif", "I;16B", 200 * 257),
    ],
)
def test_every_kind_of_picture_gives_its_level(tmp_path, shape, name, mode, color):
    Image.new(mode, (13, 21), color).save(tmp_path / name)
    assert (values(tmp_path, shape) == 200).all()


def test_exif_rotation_matches_opencv(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(noise(8, 5)).save(tmp_path / "a.jpg", exif=exif)
    expected = cv2.imread(str(tmp_path / "a.jpg"), cv2.IMREAD_GRAYSCALE)
    np.testing.assert_allclose(values(tmp_path, GREY)[0, 0], expected, atol=1)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.bmp", "a.tif", "a.webp", "a.npy", "a.npz"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_truncated_file_is_named(tmp_path, name, share):
    path = tmp_path / name
    {".npy": np.save, ".npz": np.savez_compressed}.get(path.suffix, save)(path, noise(40, 40, 3))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError) as caught:
        values(tmp_path)
    assert caught.value.file == path


@pytest.mark.parametrize(
    ("shape", "feed", "message"),
    [
        (GREY, {"mean": (1, 2, 3)}, "mean has 3 numbers, but input 'x' has 1 channel:"),
        (RGB, {"resize_to": (6,)}, "cannot be cropped"),
        ((1, 3, 9, 9), {"resize": "none"}, r"a\.png: the picture is 8 wide"),
        ((1, 16, 5, 8), {}, "takes no pictures"),
        (RGB, {"layout": "NHWC"}, "takes no pictures"),
    ],
)
def test_settings_that_do_not_fit_are_refused(tmp_path, shape, feed, message):
    with pytest.raises(InputError, match=message):
        values(save(tmp_path / "a.png"), shape, **feed)


def test_folders_sort_naturally_and_skip_strays(tmp_path):
    with pytest.raises(InputError, match="empty"):
        samples(tmp_path)
    for name in ("s/10.PNG", "s/2.png", "s/._2.png", ".cache/1.png"):
        save(tmp_path / name)
    (tmp_path / "Thumbs.db").touch()
    assert [name for name, _ in samples(tmp_path).names] == ["s/2.png", "s/10.PNG"]
    top = save(tmp_path / "top.png")
    assert samples(tmp_path).names == [("top.png", top)]


def test_lists_as_people_type_them(tmp_path, monkeypatch):
    paths = [save(tmp_path / name) for name in ("l/图 片/a 1.png", "cwd/b.png", "c.png")]
    monkeypatch.chdir(tmp_path / "cwd")
    text = '# 测试图片\r\n图 片\\a 1.png\t7 \r\n\r\n"b.png"\r\nc.png,0'
    (tmp_path / "l/list.txt").write_bytes(text.encode("gbk"))
    items = [sample.items[0] for sample in samples(tmp_path / "l/list.txt")]
    assert [(i.picture, i.label) for i in items] == list(zip(paths, [7, None, 0], strict=True))


def test_all_missing_files_are_reported_at_once(tmp_path):
    save(tmp_path / "a.png")
    (tmp_path / "list.txt").write_text("gone.png 1\na.png 2\nlost.png 3\n")
    with pytest.raises(InputError, match=r"(?s)2 listed.*line 1: gone.png.*line 3: lost.png"):
        samples(tmp_path / "list.txt")


def test_the_last_batch_is_filled_by_cycling(tmp_path):
    np.savez(tmp_path / "a.npz", images=noise(9, 5, 8), labels=np.arange(9))
    found = samples(tmp_path / "a.npz", (4, 1, 5, 8), limit=6)
    assert [[item.label for item in sample.items] for sample in found] == [[0, 1, 2, 3], [4, 5]]
    np.testing.assert_array_equal(found[-1].inputs["x"][:, 0], noise(9, 5, 8)[[4, 5, 0, 1]])
    assert found.names[5] == ("a.npz[5]", None)


@pytest.mark.parametrize("write", [np.save, np.savez_compressed])
@pytest.mark.parametrize(
    "arrange", [np.array, np.asfortranarray, lambda pixels: pixels.transpose(0, 3, 1, 2)]
)
def test_uint8_arrays_are_prepared_as_picture_files_are(tmp_path, write, arrange):
    pixels = noise(2, 11, 13, 3)
    for index, picture in enumerate(pixels):
        save(tmp_path / f"files/{index}.png", picture)
    write(tmp_path / "array", arrange(pixels))
    feed = {"color": "BGR", "mean": (1, 2, 3)}
    got = values(next(tmp_path.glob("array.*")), **feed)
    np.testing.assert_array_equal(got, values(tmp_path / "files", **feed))


@pytest.mark.parametrize("stored", [(2, 3, 5, 8), (2, 1, 3, 5, 8), (3, 5, 8)])
def test_float_tensors_are_taken_as_they_are(tmp_path, caplog, stored):
    np.save(tmp_path / "a.npy", noise(*stored) / 4)
    np.testing.assert_array_equal(values(tmp_path).ravel(), noise(*stored).ravel() / 4)
    assert not caplog.text
    np.testing.assert_array_equal(values(tmp_path, mean=(9,)), values(tmp_path))
    assert "mean and scale are not applied" in caplog.text


def test_sequences_of_one_channel_stack_along_their_batch(tmp_path):
    np.save(tmp_path / "a.npy", noise(3, 40, 1) / 4)
    np.testing.assert_array_equal(values(tmp_path, (1, 40, 1)), noise(3, 40, 1) / 4)


def test_uint8_pictures_feed_a_flat_input(tmp_path):
    np.save(tmp_path / "a.npy", noise(2, 5, 8))
    np.testing.assert_array_equal(values(tmp_path, (1, 40), scale=(0.5,)), noise(2, 40) / 2)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": np.zeros((1, 5, 8, 3))}, "1x5x8x3 does not fit input 'x' of 1x3x5x8"),
        ({"x": np.full(RGB, np.nan)}, "NaN or infinity"),
        ({"x": np.full(RGB, 1e300)}, "NaN or infinity"),
        ({"x": np.array([{}])}, "Python objects"),
        ({"x": np.zeros((0, 3, 5, 8))}, "no numbers"),
        ({"a": np.zeros(RGB), "b": np.zeros(RGB)}, "Its arrays: a, b"),
        ({"x": np.zeros(RGB), "labels": np.arange(2)}, "1 samples, but 2 labels"),
    ],
)
def test_unfit_arrays_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        values(tmp_path)


def test_raw_frames(tmp_path):
    frames = noise(2, 3, 5, 8)
    frames.astype("<i2").tofile(tmp_path / "a.raw")
    frames.tofile(tmp_path / "b.BIN")
    np.testing.assert_array_equal(values(tmp_path / "a.raw", raw_type="int16"), frames)
    got = values(tmp_path / "b.BIN", raw_type="uint8", mean=(1, 2, 3))
    np.testing.assert_array_equal(got, frames - np.reshape([1, 2, 3], (3, 1, 1)))
    with pytest.raises(InputError, match="240 bytes are not a whole number of frames"):
        values(tmp_path / "b.BIN")


def test_inputs_are_paired_in_order(tmp_path):
    shapes = {"info": (1, 3), "x": RGB}
    steps = {name: resolve_preprocessing(Feed(), name, shape) for name, shape in shapes.items()}
    np.savez(tmp_path / "a.npz", info=np.eye(2, 3), other=np.zeros(1))
    sources = {"info": tmp_path / "a.npz", "x": save(tmp_path / "p/0.png").parent}
    with pytest.raises(InputError, match=r"'info' has 2.*'x' has 1"):
        open_samples(sources, shapes, steps, None)
    second = save(tmp_path / "p/1.png")
    sample = open_samples(sources, shapes, steps, None)[1]
    assert (sample.items[0].picture, sample.inputs["info"].tolist()) == (second, [[0, 1, 0]])


def test_a_compressed_file_is_streamed(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", x=np.ones((400, 3, 64, 64), np.float32))  # 20 MB
    tracemalloc.start()
    total = sum(s.inputs["x"].mean() for s in samples(tmp_path / "a.npz", (1, 3, 64, 64)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 400
    assert peak < 2_000_000


def test_labels(tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufefftabby, cat \r\n\r\n狗\r\n".encode())
    assert read_labels(tmp_path / "a.txt") == ["tabby, cat", "狗"]


@needs_shared
def test_the_shared_archives_read_as_numpy_reads_them():
    paths = sorted((SHARED / "data").glob("*/calib.npz"))
    assert paths
    for path in paths:
        with np.load(path) as archive:
            images, labels = archive["images"], archive["labels"]
        shape = (1, *np.atleast_3d(images[0]).shape)
        np.testing.assert_array_equal(values(path, shape).reshape(images.shape), images)
        assert [sample.items[0].label for sample in samples(path, shape)] == labels.tolist()
