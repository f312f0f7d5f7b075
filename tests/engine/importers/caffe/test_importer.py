import numpy as np
import pytest

from engine.errors import InputError
from engine.graph.ancestry import sources_of
from engine.graph.custom import UNKNOWN_DOMAIN, UNSHAPED_DOMAIN
from engine.importers.caffe import load_caffe
from engine.importers.caffe.caffemodel import BlobProto, NetParameter, read_mean_blob, to_blob
from tests.caffe_files import input_layer, layer, write_caffe

SHAPE = (1, 2, 3, 4)
DATA = input_layer(SHAPE)
X = np.linspace(-1, 1, 24, dtype=np.float32).reshape(SHAPE)
CONV = "convolution_param { num_output: 2 kernel_size: 1 }"
DOUBLING = [2 * np.eye(2).reshape(2, 2, 1, 1), np.zeros(2)]
TINY = DATA + layer("Convolution", "conv", "data", CONV) + layer("ReLU", "relu", "conv", "", "conv")


@pytest.fixture
def load(tmp_path):
    def load(text, weights=None, **shapes):
        prototxt, caffemodel = write_caffe(tmp_path, text, weights)
        return load_caffe(prototxt, None if weights is None else caffemodel, shapes)

    return load


def test_the_last_in_place_write_keeps_the_name(load):
    model = load(TINY, {"conv": DOUBLING})
    conv, relu = model.layers["conv"], model.layers["relu"]
    assert (conv.outputs, relu.inputs, relu.outputs) == (("conv@conv",), ("conv@conv",), ("conv",))
    assert conv.attributes == {"convolution_param": {"num_output": 2, "kernel_size": [1]}}
    assert (conv.line, relu.line) == (2, 3)
    assert [sources_of(node) for node in model.graph] == [("conv",), ("relu",)]
    np.testing.assert_allclose(model.run({"data": X})["conv"], 2 * X.clip(0))


def test_an_overwritten_input_keeps_its_name(load):
    model = load(DATA + layer("ReLU", "relu", "data", "", "data") + layer("Split", "y"), {})
    np.testing.assert_array_equal(model.run({"data": X})["y"], X.clip(0))


@pytest.mark.parametrize("spelling", ["conv", "conv_report"])
def test_nnie_marks(load, spelling):
    text = DATA + layer("Convolution", "conv_hp", "data", CONV, "conv_report")
    text += layer("ReLU", "relu_cpu", spelling, "", spelling) + layer("TanH", "y", "conv")
    model = load(text, {"conv": DOUBLING})
    assert list(model.outputs) == ["y"]
    assert model.layers["conv_hp"].attributes["reported"] == ["conv_report"]
    reported = model.session(["conv_report"]).run({"data": X})["conv_report"]
    np.testing.assert_allclose(reported, 2 * X.clip(0))


def test_a_training_net_is_cut_down_to_its_test_phase(load):
    source = "data_param { source: 'x' } include { phase: %s }"
    text = (
        layer("Data", "train", [], source % "TRAIN", ["data", "label"])
        + layer("Data", "test", [], source % "TEST", ["data", "label"])
        + layer("TanH", "staged", "data", "include { stage: 'other' }")
        + layer("TanH", "excluded", "data", "exclude { phase: TEST }")
        + layer("Accuracy", "accuracy", ["data", "label"])
        + layer("TanH", "silenced")
        + layer("Silence", "silence", "silenced", "", [])
        + layer("SoftmaxWithLoss", "loss", ["data", "label"])
    )
    model = load(text, data=(1, 5))
    assert (model.inputs, model.outputs) == ({"data": (1, 5)}, {"loss": (1, 5)})
    assert model.layers["loss"].type == "Softmax"
    with pytest.raises(InputError, match="shape of input 'data'"):
        load(text)


def test_shapes_override_the_file(load):
    assert load(TINY, data=(2, 2, 7, 5)).outputs == {"conv": (2, 2, 7, 5)}
    with pytest.raises(InputError, match=r"'image'.*\['data'\]"):
        load(TINY, image=SHAPE)


def test_v1_layers_and_legacy_blobs(tmp_path):
    prototxt, caffemodel = write_caffe(
        tmp_path,
        """input: "data" input_dim: 1 input_dim: 2 input_dim: 3 input_dim: 4
        layers { name: "fc" type: INNER_PRODUCT bottom: "data" top: "fc" blobs_lr: 1
                 inner_product_param { num_output: 2 } }""",
    )
    weight = BlobProto(num=1, channels=1, height=2, width=24, double_data=range(48))
    bias = BlobProto(num=1, channels=1, height=1, width=2, raw_data_type=2)
    bias.raw_data = np.array([1, 2], "<f2").tobytes()
    net = NetParameter(layers=[{"name": "fc", "blobs": [weight, bias]}])
    caffemodel.write_bytes(net.SerializeToString())
    model = load_caffe(prototxt, caffemodel, {})
    assert model.layers["fc"].type == "InnerProduct"
    expected = np.arange(48).reshape(2, 24) @ X.ravel() + [1, 2]
    np.testing.assert_allclose(model.run({"data": X})["fc"][0], expected, rtol=1e-5)


def test_equal_param_names_share_weights(load):
    shared = CONV + ' param { name: "w" } param { name: "b" }'
    text = DATA + layer("Convolution", "a", "data", shared) + layer("Convolution", "b", "a", shared)
    np.testing.assert_allclose(load(text, {"a": DOUBLING}).run({"data": X})["b"], 4 * X)


def test_layers_of_one_name_are_told_apart(load):
    text = DATA + layer("Bias", "same", "data", "", "a") + layer("ReLU", "same", "a", "", "b")
    assert list(load(text).layers) == ["data", "same", "same#2"]


def test_placeholders_take_no_memory(load):
    dense = layer("InnerProduct", "fc", "data", "inner_product_param { num_output: 50000000 }")
    model = load(DATA + dense + layer("BatchNorm", "bn", "fc"))
    arrays = [value.const_value.numpy() for value in model.graph.initializers.values()]
    assert arrays[0].shape == (50_000_000, 24)
    assert not any(any(array.strides) for array in arrays)
    with pytest.raises(InputError, match="weights are needed"):
        model.run({"data": X})


def test_unknown_layers_keep_the_graph_whole(load):
    model = load(
        DATA
        + layer("Custom", "custom", "data", "custom_param { shape { dim: 1 dim: 7 } }")
        + layer("ReLU", "shaped", "custom")
        + layer("Mystery", "mystery", "shaped", "mystery_param { depth: 3 }")
        + layer("ReLU", "unshaped", "mystery"),
        {},
    )
    assert [node.domain for node in model.graph] == [
        *(UNKNOWN_DOMAIN, ""),
        *(UNKNOWN_DOMAIN, UNSHAPED_DOMAIN),
    ]
    assert model.graph[1].outputs[0].shape == (1, 7)
    assert model.layers["mystery"].attributes == {"mystery_param": [{"depth": [3]}]}
    with pytest.raises(InputError, match=r"Custom \('custom'\), Mystery \('mystery'\)\. .*stub"):
        model.require_runnable()


def test_shapes_of_detector_layers(load):
    priors = "prior_box_param { min_size: 8 max_size: 16 aspect_ratio: 2 }"
    text = DATA + layer("PriorBox", "priors", ["data", "data"], priors) + layer("Proposal", "rois")
    text += layer("ROIPooling", "y", ["data", "rois"], "roi_pooling_param {pooled_h:6 pooled_w:5}")
    assert load(text).outputs == {"priors": (1, 2, 4 * 12 * 4), "y": (300, 2, 6, 5)}


def test_every_weight_mismatch_is_listed(load):
    text = DATA + "".join(layer("Convolution", name, "data", CONV) for name in "abcd")
    weights = {"a": DOUBLING, "b": [np.ones((2, 3, 1, 1)), [0, 0]], "d": [DOUBLING[0], [0, np.nan]]}
    with pytest.raises(InputError) as caught:
        load(text, weights)
    assert caught.value.message.splitlines()[1:] == [
        "  'b' (line 3) needs blobs [2, 2, 1, 1] and [2], but the file has [2, 3, 1, 1] and [2]",
        "  'c' (line 4) has no weights in the file",
        "  'd' (line 5) has weights that are NaN or infinite",
    ]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (layer("ReLU", "y", "data", "relu_param { negative_slop: 1 }"), "mean 'negative_slope'"),
        (layer("ReLU", "y", "data", "magic_param { }"), "'magic_param' is not a known field"),
        (layer("Pooling", "y", "data", "pooling_param { pool: MIN }"), "one of MAX, AVE"),
        (layer("Pooling", "y", "data", "pooling_param { pad: 1 pad: 2 }"), "given twice"),
        (layer("Pooling", "y", "data", "pooling_param { kernel_size: -1 }"), "whole number"),
        (layer("Pooling", "y", "data", "pooling_param { kernel_size: 9 }"), "larger than"),
        (layer("Convolution", "y"), "'num_output'"),
        (layer("Reshape", "y", "data", "reshape_param { shape { dim: 5 dim: -1 } }"), "reshaped"),
        (layer("Tile", "y", "data", "tile_param { tiles: 2000000000 }"), "over the limit"),
        (layer("ReLU", "y", "nowhere"), "bottom 'nowhere'"),
        (layer("Silence", "y"), "has no top"),
        (layer("ReLU", "y", ["data", "data"]), "2 'bottom' fields"),
        ("layers { layer { name: 'old' } }", "V0"),
    ],
)
def test_a_bad_layer_is_named_with_its_line(load, bad, message):
    with pytest.raises(InputError, match=message) as caught:
        load(DATA + bad)
    assert caught.value.line == 2


def test_wrong_files(tmp_path):
    prototxt, caffemodel = write_caffe(tmp_path, TINY, {"conv": DOUBLING})
    with pytest.raises(InputError, match=r"net\.caffemodel"):
        load_caffe(caffemodel, prototxt, {})
    with pytest.raises(InputError, match="not a caffemodel"):
        load_caffe(prototxt, prototxt, {})
    whole = caffemodel.read_bytes()
    for length in range(len(whole)):
        caffemodel.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"net\.caffemodel"):
            load_caffe(prototxt, caffemodel, {})


def test_mean_blob(tmp_path):
    path = tmp_path / "mean.binaryproto"
    path.write_bytes(to_blob(X).SerializeToString())
    np.testing.assert_array_equal(read_mean_blob(path), X[0])
    path.write_text("104\n117\n123\n")
    with pytest.raises(InputError, match=r"mean\.binaryproto"):
        read_mean_blob(path)
