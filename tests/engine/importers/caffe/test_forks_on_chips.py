"""Networks with host layers and recurrent layers, converted and simulated in both modes."""

import numpy as np
import pytest
from PIL import Image

import engine
from engine.graph.custom import UNKNOWN_DOMAIN, UNSHAPED_DOMAIN
from engine.net.network import CpuLayer
from engine.targets.target import builtin_targets
from tests.caffe_files import input_layer, layer, write_caffe
from tests.shared_data import SHARED, needs_shared


def simulated(net, inputs):
    functional, chip = (net.run(inputs, mode) for mode in ("functional", "chip"))
    np.testing.assert_equal(chip, functional)
    return functional


def npu_sources(net):
    layers = net._compiled.network.layers()
    return {name for each in layers if not isinstance(each, CpuLayer) for name in each.sources}


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.0625 }"),
        (
            "PSROIPooling",
            "psroi_pooling_param { output_dim: 2 group_size: 2 spatial_scale: 0.0625 }",
        ),
    ],
)
def test_nnie_pools_regions_on_the_npu(tmp_path, kind, fields):
    rng = np.random.default_rng(0)
    text = input_layer((1, 8, 20, 30)) + input_layer((16, 5), "rois")
    model = engine.load(*write_caffe(tmp_path, text + layer(kind, "y", ["data", "rois"], fields)))
    starts = rng.uniform(0, 250, (16, 2))
    rois = np.hstack([np.zeros((16, 1)), starts, starts + rng.uniform(20, 70, (16, 2))])
    inputs = {"data": rng.normal(size=(1, 8, 20, 30)), "rois": rois}
    engine.convert(model, "hi3559a", [inputs]).save(tmp_path / "net.npu")
    net = engine.read(tmp_path / "net.npu")
    assert "y" in npu_sources(net)
    assert 0 < relative_error(simulated(net, inputs)["y"], model.run(inputs)["y"]) < 0.04


@pytest.mark.parametrize("bottoms", [["data"], ["data", "cont"]])
def test_nnie_runs_an_lstm_on_the_npu(tmp_path, bottoms):
    rng = np.random.default_rng(0)
    inputs = {"data": rng.normal(size=(3, 1, 6)), "cont": np.array([[0], [1], [0]])}
    inputs = {name: inputs[name] for name in bottoms}
    text = "".join(input_layer(array.shape, name) for name, array in inputs.items())
    text += layer("LSTM", "y", bottoms, "recurrent_param { num_output: 4 }")
    blobs = [rng.normal(size=shape) / 2 for shape in [(16, 6), (16,), (16, 4)]]
    model = engine.load(*write_caffe(tmp_path, text, {"y": blobs}))
    net = engine.convert(model, "hi3559a", [inputs])
    assert "y" in npu_sources(net)
    assert 0 < relative_error(simulated(net, inputs)["y"], model.run(inputs)["y"]) < 0.1


def files_with(words, pattern):
    return [p for p in sorted(SHARED.glob(pattern)) if any(w in p.read_bytes() for w in words)]


@needs_shared
@pytest.mark.parametrize(
    "prototxt", files_with([b"ROIPooling", b'"LSTM"'], "corpus/**/*.prototxt"), ids=lambda p: p.stem
)
def test_real_networks_are_checked_whole(prototxt):
    model = engine.load(prototxt)
    assert not {node.domain for node in model.graph} & {UNKNOWN_DOMAIN, UNSHAPED_DOMAIN}
    errors = {p.layer for p in engine.check(model, "hi3559a") if p.severity == "error"}
    assert not {model.layers[name].type for name in errors} & {"ROIPooling", "PSROIPooling", "LSTM"}
    assert -1 not in (size for shape in model.outputs.values() for size in shape)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("target", builtin_targets())
@pytest.mark.parametrize(
    "prototxt", files_with([b'"DetectionOutput"'], "zoo/caffe/*/*.prototxt"), ids=lambda p: p.stem
)
def test_a_trained_ssd_finds_the_same_box_on_every_target(prototxt, target):
    model = engine.load(prototxt, *prototxt.parent.glob("*.caffemodel"))
    ((name, (_, _, height, width)),) = model.inputs.items()
    samples = []
    for path in sorted(SHARED.glob("data/faces/*/*.png"))[:20:5]:
        field, face = Image.new("RGB", (width, height), (128,) * 3), Image.open(path)
        field.paste(face, ((width - face.width) // 2, (height - face.height) // 2))
        pixels = np.asarray(field)[..., ::-1] - np.float32([104, 117, 123])
        samples.append({name: pixels.transpose(2, 0, 1)[None]})
    (expected,) = model.run(samples[0]).values()
    (actual,) = simulated(engine.convert(model, target, samples), samples[0]).values()
    assert expected[0, 0, 0, 2] > 0.9
    np.testing.assert_allclose(actual[0, 0, 0], expected[0, 0, 0], atol=0.06)
