"""The detection example, and the other tasks, through the pipeline."""

import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from engine import pipeline
from engine.analysis import answers, drawing
from engine.analysis.palette import class_color
from engine.config.settings import build_job, model_settings
from engine.examples import EXAMPLES_FOLDER
from engine.pipeline.heads import meta_architecture_of
from engine.plugins.builtin.boxes import overlaps
from engine.project import Project
from engine.vision.answers import Detections, Mask, Picture
from tests.onnx_files import random_array, write_onnx

FOLDER = EXAMPLES_FOLDER / "fashion_detector"


@pytest.fixture(scope="module")
def detected(tmp_path_factory):
    folder = shutil.copytree(FOLDER, tmp_path_factory.mktemp("detector") / "project")
    job = Project.open(folder).job().model_copy(update={"sample_count": 6, "calibration_count": 4})
    return pipeline.run_job(job, draw=True).report


def test_the_example_finds_the_articles_where_they_were_put(detected):
    truth = json.loads((FOLDER / "samples.json").read_text())["annotations"]
    hits = []
    for article in (article for article in truth if article["image_id"] <= 6):
        left, top, width, height = article["bbox"]
        boxes = detected.answers.samples[article["image_id"] - 1].quantized.boxes
        corners = np.array([box.corners for box in boxes])
        shares = overlaps(np.array([left, top, left + width, top + height]), corners)
        hits.append(shares.max() > 0.6)
    assert np.mean(hits) > 0.9
    assert detected.answers.agreement > 0.8


def test_float_and_quantized_are_drawn_side_by_side(detected):
    answer = detected.answers.samples[0]
    sheet = np.asarray(Image.open(answer.drawn))
    halves = np.array_split(sheet, 2, axis=1)
    for half, said in zip(halves, (answer.reference, answer.quantized), strict=True):
        assert (half == class_color(said.boxes[0].index)).all(axis=2).sum() > 200


def test_the_compiled_file_knows_its_task_and_takes_a_new_threshold(detected, tmp_path):
    scene = np.asarray(Image.open(FOLDER / "samples" / "scene_00.png"))
    np.savez(tmp_path / "scenes.npz", image=scene[None])
    settings = {"samples": tmp_path / "scenes.npz", "score_threshold": 0.7}
    job = build_job(model_settings(detected.compiled_file, settings), tmp_path)
    report = pipeline.run_job(job).report
    before = detected.answers.samples[0].quantized.boxes
    assert report.decoded.samples[0].quantized.boxes == tuple(b for b in before if b.score >= 0.7)
    shown = np.asarray(Image.open(io.BytesIO(report.samples[0].thumbnail)), float)
    assert np.abs(shown - scene).mean() < 4


def test_the_heads_of_a_decoded_yolo_are_found_and_their_anchors_measured(tmp_path):
    anchors = {16: [(10, 13), (16, 30), (33, 23)], 32: [(30, 61), (62, 45), (59, 119)]}
    nodes, weights = "", {"rows": np.int64([1, -1, 7])}
    for s, pairs in anchors.items():
        gains = np.ones((3, 1, 7), np.float32)
        gains[:, 0, 2:4] = np.multiply(pairs, 4)
        weights |= {
            f"w{s}": random_array(21, 3, 1, 1),
            f"g{s}": gains,
            f"to{s}": np.int64([3, 7, -1]),
        }
        nodes += f"""
            head{s} = Conv<strides=[{s},{s}]>(x, w{s})  a{s} = Reshape(head{s}, to{s})
            b{s} = Transpose<perm=[0,2,1]>(a{s})  c{s} = Sigmoid(b{s})  d{s} = Mul(c{s}, c{s})
            e{s} = Mul(d{s}, g{s})  f{s} = Reshape(e{s}, rows)"""
    graph = f"(float[1,3,64,96] x) => (float[1,90,7] y) {{ {nodes} y = Concat<axis=1>(f16, f32) }}"
    model = write_onnx(tmp_path / "yolo.onnx", graph, weights=weights)
    kind, text = meta_architecture_of(build_job(model_settings(model, {}), tmp_path))
    (tmp_path / "heads.prototxt").write_text(text)
    job = build_job({"model": model, "meta_architecture": tmp_path / "heads.prototxt"}, tmp_path)
    assert (kind, job.box_form, job.outputs) == (6, "yolov5", ("head16", "head32"))
    assert job.anchors == tuple(np.ravel(list(anchors.values())))


def test_a_box_pairs_with_at_most_one_of_its_class():
    box = [0.0, 0, 10, 10]
    first = Detections(np.array([box] * 3), np.array([0.9, 0.8, 0.1]), np.array([1, 1, 2]))
    second = Detections(np.array([box] * 2), np.array([0.9, 0.8]), np.array([1, 2]))
    assert answers.agreement(first, second, 0.5) == 0.5


def test_a_mask_is_blended_and_an_output_picture_is_shown():
    black, classes = Image.new("L", (400, 2)), np.repeat([[0, 3, 3, -1]] * 2, 100, axis=1)
    said = answers.said(Mask(classes), "abcd", 0)
    assert [(area.label, area.score) for area in said.areas] == [("a", 0.5), ("d", 0.5)]
    pixels = np.asarray(drawing.drawn(black, black.size, said))[0]
    assert not pixels[[50, 350]].any()
    np.testing.assert_allclose(pixels[200], np.multiply(class_color(3), 0.55), atol=2)
    said = answers.said(Picture(np.full((8, 8, 1), 200, np.uint8)), (), 0)
    assert drawing.drawn(black, black.size, said).getpixel((0, 0)) == (200, 200, 200)


def test_embeddings_list_their_nearest_others():
    nearest = answers.most_similar(np.array([[1, 0], [0, 1], [0.8, 0.6]]), "abc")
    assert [(guess.label, guess.score) for guess in nearest[0]] == [("c", 0.8), ("b", 0)]
