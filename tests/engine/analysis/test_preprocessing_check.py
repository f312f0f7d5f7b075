import numpy as np
import pytest

from engine.analysis.preprocessing_check import PreprocessingCheck
from engine.config.feed import Feed
from engine.errors import InputError
from engine.importers import load
from engine.vision import open_samples, resolve_preprocessing
from tests.caffe_files import input_layer, layer, write_caffe
from tests.onnx_files import write_onnx
from tests.shared_data import SHARED, needs_shared, zoo

RNG = np.random.default_rng(0)
PIXELS = RNG.uniform(0, 255, (4, 1, 3, 16, 16)).astype("f")
KERNELS = RNG.normal(0.05, 0.2, (8, 3, 1, 1)).astype("f")
DATA = {
    "cifar10": "cifar10/calib.npz",
    "mnist": "mnist/calib.npz",
    "faces": "faces/s01",
    "coco128": "coco128/images",
}


def verdict(model, values):
    return PreprocessingCheck(model).judge([{"x": each} for each in values]).verdict


def normed_net(tmp_path, own_step="Identity(x)"):
    """Its batch norm has seen pixels from 0 to 1."""
    response = np.einsum("oc,nbchw->onbhw", KERNELS[..., 0, 0], PIXELS / 255).reshape(8, -1)
    weights = {"w": KERNELS, "m": response.mean(1), "v": response.var(1), "k": np.float32(255)}
    weights |= {"g": np.ones(8, "f"), "b": np.zeros(8, "f")}
    body = f"p = {own_step} c = Conv(p, w) y = BatchNormalization(c, g, b, m, v)"
    graph = f"(float[1,3,16,16] x) => (y) {{ {body} }}"
    return load(write_onnx(tmp_path / "net.onnx", graph, weights=weights))


def test_a_batch_norm_tells_what_it_was_trained_on(tmp_path):
    model = normed_net(tmp_path)
    assert verdict(model, PIXELS / 255) == "matches"
    assert verdict(model, PIXELS) == "too_large"
    assert verdict(model, PIXELS / 255**2) == "too_small"
    assert verdict(model, PIXELS / 255 - 2) == "off_centre"


def test_a_net_that_scales_its_own_input_wants_raw_pixels(tmp_path):
    model = normed_net(tmp_path, "Div(x, k)")
    assert verdict(model, PIXELS) == "matches"
    assert verdict(model, PIXELS / 255) == "too_small"


def test_without_a_batch_norm_gross_errors_show(tmp_path):
    graph = "(float[1,3,16,16] x) => (y) { c = Conv(x, w) r = Relu(c) y = Conv(r, u) }"
    weights = {"w": KERNELS * 4, "u": RNG.normal(0, 0.5, (4, 8, 1, 1)).astype("f")}
    model = load(write_onnx(tmp_path / "net.onnx", graph, weights=weights))
    verdicts = [verdict(model, PIXELS / 255 * factor) for factor in (1, 255, 1 / 255)]
    assert verdicts == ["plausible", "too_large", "too_small"]


def test_what_cannot_be_judged_says_why(tmp_path):
    with pytest.raises(InputError, match="constant"):
        verdict(normed_net(tmp_path), PIXELS * 0)
    text = input_layer([1, 3, 4, 4]) + layer(
        "InnerProduct", "fc", parameters="inner_product_param { num_output: 2 }"
    )
    with pytest.raises(InputError, match="weights are needed"):
        PreprocessingCheck(load(write_caffe(tmp_path, text)[0]))


@pytest.mark.slow
@needs_shared
def test_trained_models_draw_no_false_warning_and_most_gross_errors_do():
    cards = [card for card in zoo("caffe", "onnx") if card["inputs"][0].get("preprocess")]
    false_alarms, missed = [], []
    for card in cards:
        files = {key: card["folder"] / name for key, name in card["files"].items()}
        shapes = {each["name"]: each["shape"] for each in card["inputs"]}
        model = load(files["model"], files.get("weights"), shapes)
        check, right = PreprocessingCheck(model), card["inputs"][0]["preprocess"]
        source = SHARED / "data" / DATA.get(card.get("dataset"), "imagenet/calib")
        for factor in (1, 255, 1 / 255):
            color = "BGR" if right["color"] == "BGR" else "RGB"
            feed = Feed(color=color, mean=right["mean"], scale=[factor * s for s in right["scale"]])
            steps = {n: resolve_preprocessing(feed, n, s) for n, s in model.inputs.items()}
            samples = open_samples(dict.fromkeys(steps, source), model.inputs, steps, 4)
            found = check.judge([sample.inputs for sample in samples])
            if factor == 1 and found.is_warning:
                false_alarms.append((card["name"], found))
            elif factor != 1 and found.verdict != ("too_large" if factor > 1 else "too_small"):
                missed.append((card["name"], factor, found))
    print(f"{len(cards)} models; missed {len(missed)} of {2 * len(cards)}:", *missed, sep="\n")
    assert not false_alarms
    assert len(missed) <= 0.2 * 2 * len(cards)
