"""Trained models, whose answers are judged by what the pictures are known to show."""

import json

import numpy as np
import pytest
from PIL import Image

from engine import pipeline
from engine.config.settings import build_job, config_job, model_settings
from engine.config.vendor import VendorConfig
from engine.pipeline.feeding import decoding_of, evaluation_samples, preprocessing_of
from engine.pipeline.heads import meta_architecture_of
from engine.pipeline.loading import load_model
from engine.vision import answers_of
from tests.shared_data import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.slow]

DOG = SHARED / "data/samples/dog.jpg"
FACES = SHARED / "data/faces"
BYTES = {"scale": "1/255"}
FACE = {"mean": 127.5, "scale": 1 / 128}
PLACES = {  # of what dog.jpg shows, in fractions of it
    "dog": (0.17, 0.38, 0.41, 0.94),
    "bicycle": (0.16, 0.22, 0.74, 0.76),
    "car": (0.61, 0.13, 0.90, 0.30),
}
COCO = {1: "bicycle", 2: "car", 7: "car", 16: "dog"}


def model_file(folder):
    card = json.loads((SHARED / "zoo" / folder / "model.json").read_text(encoding="utf-8"))
    return SHARED / "zoo" / folder / card["files"]["model"]


def job_of(folder, tmp_path, **settings):
    settings = {"samples": DOG, "resize_like": "opencv"} | settings
    return build_job(model_settings(model_file(folder), settings), tmp_path)


def float_answers(job):
    model = load_model(job)
    steps = preprocessing_of(job, model.inputs)
    decoding = decoding_of(job, model.inputs, model.outputs, steps, ())
    samples = evaluation_samples(job, model.inputs, steps)
    return [answers_of(decoding, model.run(sample.inputs), sample)[0] for sample in samples]


def things(classes, boxes, names=COCO):
    return {
        names[index]
        for index, box in zip(classes, boxes, strict=True)
        if index in names
        and np.allclose(np.divide(box, (768, 576) * 2), PLACES[names[index]], atol=0.11)
    }


@pytest.mark.parametrize(
    ("folder", "settings", "names"),
    [
        ("onnx/yolox_nano", {"resize": "letterbox_top_left", "color": "BGR"}, COCO),
        ("onnx/yolov5n_fp16", {"resize": "letterbox", **BYTES}, COCO),
        ("onnx/fastestdet", {"box_form": "fractions", "color": "BGR", **BYTES}, COCO),
        (
            "caffe/yolov3_nano_voc",
            {
                "box_form": "yolov3",
                "anchors": "26,48 67,84 72,175 189,126 137,236 265,259",
                "box_gains": "1.05 1.1",
                **BYTES,
            },
            {1: "bicycle", 6: "car", 11: "dog"},
        ),
        (
            "tflite/ssd_mobilenet_v1_quant",
            {"mean": 128, "scale": 1 / 128},
            {1: "bicycle", 2: "car", 16: "dog", 17: "dog"},  # in float it takes the dog for a cat
        ),
    ],
)
def test_each_form_of_box_finds_the_dog_and_the_car(folder, settings, names, tmp_path):
    (found,) = float_answers(job_of(folder, tmp_path, **settings))
    assert things(found.classes, found.boxes, names) >= {"dog", "car"}


@pytest.mark.parametrize(
    ("folder", "settings"),
    [
        ("caffe/yufacedetectnet_ssd", {"color": "BGR", "mean": "104 117 123"}),
        (
            "caffe/retinaface_mnet",
            {
                "box_form": "rpn",
                "anchors": "32 32 16 16  128 128 64 64  512 512 256 256",
                "anchor_offsets": "7.5/8 7.5/16 7.5/32",
            },
        ),
        (
            "caffe/mtcnn_pnet",
            {"box_form": "windows", "anchors": "12 12", "shape": "1 3 46 36", "transpose": True}
            | FACE,
        ),
    ],
)
def test_a_face_is_found_where_it_was_put(folder, settings, tmp_path):
    field = Image.new("RGB", (320, 240), "grey")
    field.paste(Image.open(min((FACES / "s01").iterdir())).resize((90, 90)), (190, 40))
    field.save(tmp_path / "face.png")
    (found,) = float_answers(job_of(folder, tmp_path, samples=tmp_path / "face.png", **settings))
    assert found.scores[0] > 0.5
    np.testing.assert_allclose(found.boxes[0], (190, 40, 280, 130), atol=22)


def test_the_mask_covers_the_car(tmp_path):
    job = job_of("tflite/deeplabv3_mnv2_dm05_quant", tmp_path, mean=128, scale=1 / 128)
    (mask,) = float_answers(job)
    assert mask.classes.shape == (576, 768)
    assert (mask.classes[125, 580], mask.classes[20, 20]) == (7, 0)


@pytest.mark.parametrize("folder", ["caffe/wechat_qr_sr", "tensorflow/espcn_x2"])
def test_an_enlarged_picture_looks_like_its_source(folder, tmp_path):
    shape = {"shape": "1 128 128 1"} if "espcn" in folder else {}
    (found,) = float_answers(job_of(folder, tmp_path, **BYTES, **shape))
    source = Image.open(DOG).convert("L").resize(found.pixels.shape[1::-1])
    assert np.abs(found.pixels[..., 0] - np.asarray(source, float)).mean() < 20


@pytest.mark.parametrize(
    ("folder", "keys", "resize"),
    [
        ("onnx/yolox_nano", "inDataFormat = 0", "letterbox_top_left"),
        ("onnx/yolov5n_fp16", "inDataNorm = 1\ninScale = 0.003921568627", "letterbox"),
    ],
)
def test_from_a_tidl_import_through_an_inference_to_drawn_boxes(folder, keys, resize, tmp_path):
    source = job_of(folder, tmp_path)
    kind, text = meta_architecture_of(source)
    (tmp_path / "heads.prototxt").write_text(text)
    layers = load_model(source).layers.values()
    first = [layer.outputs[0] for layer in layers if layer.type in ("Conv", "Mul", "Add")][:20]
    pictures = sorted((SHARED / "data/coco128/images").iterdir())[:8]
    (tmp_path / "calibration.txt").write_text("".join(f"{path}\n" for path in pictures))
    (tmp_path / "test.txt").write_text(f"{DOG}\n")
    (tmp_path / "import.txt").write_text(
        f"modelType = 2\ninputNetFile = {source.model}\n{keys}\ninData = calibration.txt\n"
        f"metaArchType = {kind}\nmetaLayersNamesList = heads.prototxt\n"
        f'outputFeature16bitNamesList = "{", ".join(first)}"\n'
        "outputNetFile = net.bin\noutputParamsFile = io_\n"
    )
    (tmp_path / "infer.txt").write_text(
        "netBinFile = net.bin\nioConfigFile = io_1.bin\ninData = test.txt\n"
        "outData = out.bin\npostProcType = 2\n"
    )

    def job(name, **settings):
        return config_job(VendorConfig.read(tmp_path / name), settings, tmp_path, False)

    pipeline.convert_job(job("import.txt", resize=resize))
    report = pipeline.run_job(job("infer.txt")).report
    (answer,) = report.decoded.samples
    boxes = answer.quantized.boxes
    assert report.target == "tda4vm"
    assert things([b.index for b in boxes], [b.corners for b in boxes]) >= {"dog", "car"}, boxes
    assert answer.drawn == str(tmp_path / "out.pictures" / "00000_dog.png")
