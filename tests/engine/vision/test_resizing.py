import cv2
import numpy as np
import pytest
from PIL import Image

from engine.config.feed import Feed
from engine.errors import InputError
from engine.vision import open_samples, resolve_preprocessing
from engine.vision.preprocess import normalize, placement_of, prepare, restored
from engine.vision.resizing import resize

SIZES = [((37, 53), (16, 24)), ((20, 30), (47, 61)), ((40, 60), (20, 30)), ((30, 45), (10, 15))]
SIZES += [((9, 70), (33, 21)), ((1, 5), (4, 3)), ((120, 160), (78, 104)), ((12, 12), (12, 12))]


def noise(height, width, channels=3):
    return np.random.default_rng(height).integers(0, 256, (height, width, channels), np.uint8)


def prepared(pixels, shape, **settings):
    steps = resolve_preprocessing(Feed(**settings), "x", shape)
    return prepare(Image.fromarray(pixels), shape, steps), steps


@pytest.mark.parametrize(
    ("interpolation", "flag", "tolerance"),
    [
        ("bilinear", cv2.INTER_LINEAR, 0),
        ("nearest", cv2.INTER_NEAREST, 0),
        ("area", cv2.INTER_AREA, 1),
        ("cubic", cv2.INTER_CUBIC, 1),
    ],
)
def test_resizing_matches_opencv(interpolation, flag, tolerance):
    for old, new in SIZES:
        pixels = noise(*old)
        ours = resize(Image.fromarray(pixels), new, tuple(map(range, new)), interpolation, "opencv")
        theirs = cv2.resize(pixels, new[::-1], interpolation=flag)
        assert np.abs(ours.astype(int) - theirs).max() <= tolerance, (old, new)


def test_a_crop_is_cut_from_pillows_whole_resized_picture():
    pixels = noise(50, 83)
    values, _ = prepared(pixels, (1, 20, 20, 3), resize="shorter_side", resize_to=(24,))
    whole = np.asarray(Image.fromarray(pixels).resize((39, 24), Image.Resampling.BILINEAR))
    np.testing.assert_array_equal(values, whole[2:22, 9:29])


@pytest.mark.parametrize(
    ("mode", "top", "rows"), [("letterbox", 6, 20), ("letterbox_top_left", 0, 19)]
)
def test_a_letterbox_holds_the_picture_and_maps_boxes_back(mode, top, rows):
    pixels, shape = noise(49, 80), (1, 32, 32, 3)
    values, steps = prepared(pixels, shape, resize=mode, resize_like="opencv", fill=7)
    expected = np.full((32, 32, 3), 7)
    expected[top : top + rows] = cv2.resize(pixels, (32, rows))
    np.testing.assert_array_equal(values, expected)
    placed = placement_of(Image.fromarray(pixels), shape, steps)
    corners = placed.in_picture(np.array([[8, top, 40, top + rows / 2]]))
    np.testing.assert_allclose(corners, [[20, 0, 80, 24.5]])


def test_focus_stacks_blocks_as_yolo_does():
    pixels = noise(6, 10)
    values, steps = prepared(pixels, (1, 12, 3, 5), focus=True, mean=(1, 2, 3), color="BGR")
    x = (pixels[..., ::-1] - np.float32([1, 2, 3])).transpose(2, 0, 1)
    blocks = x[:, ::2, ::2], x[:, 1::2, ::2], x[:, ::2, 1::2], x[:, 1::2, 1::2]
    np.testing.assert_array_equal(values, np.concatenate(blocks))
    np.testing.assert_array_equal(restored(values, steps), pixels)
    np.testing.assert_array_equal(normalize(np.zeros((12, 3, 5)), steps)[:, 0, 0], [-1, -2, -3] * 4)
    with pytest.raises(InputError, match="focus makes 4 or 12 channels"):
        prepared(pixels, (1, 3, 6, 10), focus=True)


def test_height_and_width_are_swapped():
    pixels = noise(6, 10)
    values, steps = prepared(pixels, (1, 3, 10, 6), transpose=True)
    np.testing.assert_array_equal(values, pixels.transpose(2, 1, 0))
    np.testing.assert_array_equal(restored(values, steps), pixels)


def test_a_proposal_layer_is_told_the_pictures_size(tmp_path):
    Image.fromarray(noise(10, 20)).save(tmp_path / "a.png")
    shapes = {"data": (1, 3, 30, 60), "im_info": (1, 3)}
    steps = {name: resolve_preprocessing(Feed(), name, shape) for name, shape in shapes.items()}
    (sample,) = open_samples({"data": tmp_path}, shapes, steps)
    assert sample.inputs["im_info"].tolist() == [[30, 60, 3]]
