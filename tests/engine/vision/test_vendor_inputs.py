import cv2
import numpy as np
import pytest
from PIL import Image

from engine.config.feed import Feed
from engine.errors import InputError
from engine.vision import open_samples, resolve_preprocessing

SHAPE = (1, 3, 4, 6)


def pixels(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)
    return path


def values(path, shape=SHAPE, mean_blob=None, root=None, **settings):
    feed = Feed(**settings)
    steps = {"x": resolve_preprocessing(feed, "x", shape, mean_blob)}
    samples = open_samples({"x": path}, {"x": shape}, steps, None, {"x": feed.file_format}, root)
    return np.concatenate([sample.inputs["x"] for sample in samples])


def test_a_mean_image_is_subtracted_pixel_by_pixel(tmp_path):
    picture, mean = pixels(4, 6, 3), pixels(3, 4, 6, seed=1).astype(np.float32)
    got = values(save(tmp_path / "a.png", picture), mean_blob=mean, color="BGR", scale=(0.5,))
    np.testing.assert_array_equal(got[0], (picture[..., ::-1].transpose(2, 0, 1) - mean) / 2)


def test_a_mean_image_is_cropped_with_the_picture(tmp_path):
    picture = pixels(8, 8, 3)
    path, mean = save(tmp_path / "a.png", picture), picture.transpose(2, 0, 1)
    assert not values(path, mean_blob=mean, resize_to=(8,)).any()
    with pytest.raises(InputError, match="mean image is 3x8x8, but input 'x' is 3x4x6"):
        values(path, mean_blob=mean)


def test_yuv420_equals_opencv_where_each_block_has_one_colour(tmp_path):
    picture = pixels(16, 16, 3).repeat(2, 0).repeat(2, 1)
    frame = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
    expected = cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_I420)
    got = values(save(tmp_path / "a.png", picture), (1, 3, 32, 32), pixel_format="yuv420sp")
    difference = np.abs(got[0].transpose(1, 2, 0) - expected)
    assert difference.max() <= 2 and (difference == 0).mean() > 0.9


@pytest.mark.parametrize(
    ("pixel_format", "axis", "kept"),
    [("yuv420sp", 0, False), ("yuv420sp", 1, False), ("yuv422sp", 0, True), ("yuv422sp", 1, False)],
)
def test_yuv_loses_thin_stripes_of_colour(tmp_path, pixel_format, axis, kept):
    picture = np.array([(200, 60, 60), (60, 60, 200)], np.uint8)[np.indices((4, 6))[axis] % 2]
    got = values(save(tmp_path / "a.png", picture), pixel_format=pixel_format)
    error = np.abs(got[0].transpose(1, 2, 0) - picture).max()
    assert error <= 2 if kept else error > 50


@pytest.mark.parametrize("shape", [(1, 3, 5, 6), (1, 3, 4, 7), (1, 1, 4, 6), (1, 24)])
def test_yuv420_needs_colour_and_even_sizes(shape):
    with pytest.raises(InputError, match="yuv420sp"):
        resolve_preprocessing(Feed(pixel_format="yuv420sp"), "x", shape)


@pytest.mark.parametrize(
    "text", ["1 2 3 4\n5 6 7 -8e-1", "\ufeff1,2,3,4,\r\n\r\n# 第二\r\n5,\t6, 7, -0.8 \r\n,,,\r\n"]
)
def test_a_feature_map_file_has_a_tensor_on_each_line(tmp_path, text):
    (tmp_path / "maps.txt").write_bytes(text.encode())
    got = values(tmp_path / "maps.txt", (1, 2, 1, 2), file_format="text")
    np.testing.assert_allclose(got, [[[[1, 2]], [[3, 4]]], [[[5, 6]], [[7, -0.8]]]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1 2 3 4\n\n1 2 3", "maps.txt:3: this line has 3 numbers"),
        (b"images/a.jpg", "maps.txt:1: .*images/a.jpg"),
        (b"1 " * 9000, "too long"),
        ("1 2 3 4".encode("utf_16"), "UTF-8"),
        (b"\n", "empty"),
    ],
    ids=["short", "list", "long", "utf16", "empty"],
)
def test_a_bad_feature_map_file_is_named_with_its_line(tmp_path, content, cause):
    (tmp_path / "maps.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        values(tmp_path / "maps.txt", (1, 4), file_format="text")


@pytest.mark.parametrize("raw_type", ["uint8", "int8", "uint16", "int16"])
@pytest.mark.parametrize("channels", [3, 4])
def test_raw_integer_frames_get_mean_and_scale(tmp_path, raw_type, channels):
    frames, mean = pixels(2, channels, 4, 6).astype(raw_type), np.arange(channels)
    frames.tofile(tmp_path / "frames.y")
    settings = {"file_format": "raw", "raw_type": raw_type, "mean": mean.tolist(), "scale": [2]}
    got = values(tmp_path / "frames.y", (1, channels, 4, 6), **settings)
    np.testing.assert_array_equal(got, (frames - mean.reshape(-1, 1, 1)) * 2)


@pytest.mark.parametrize(
    "line", ["data/a.png", ".\\data\\a.png", "D:\\我的 work\\data\\a.png", "/home/x/data/a.png 3"]
)
def test_a_list_is_read_from_the_vendors_root_first(tmp_path, line):
    for folder, level in [("root/data", 1), ("lists/data", 2), ("root", 3)]:
        save(tmp_path / folder / "a.png", np.full((4, 6, 3), level, np.uint8))
    (tmp_path / "lists/list.txt").write_text(line, encoding="utf-8")
    assert (values(tmp_path / "lists/list.txt", root=tmp_path / "root") == 1).all()


@pytest.mark.parametrize("suffix", ["bmp", "jp2", "webp", "pnm", "ras", "tiff"])
def test_the_mappers_picture_formats(tmp_path, suffix):
    assert cv2.imwrite(str(tmp_path / f"a.{suffix}"), np.full((64, 64, 3), (10, 99, 200), np.uint8))
    np.testing.assert_allclose(values(tmp_path, color="BGR")[0, :, 0, 0], (10, 99, 200), atol=2)
