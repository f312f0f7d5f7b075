"""Whole Caffe networks, as a text and the bytes of its weights."""

from functools import cache

from tests.caffe_files import input_layer, layer, write_caffe
from tests.differential.caffe_networks import write_network
from tests.engine.importers.caffe import test_detection, test_lowering
from tests.fuzzing.subjects._models import trained
from tests.onnx_files import random_array

_HEAD = input_layer(test_lowering.SHAPE)
_REGIONS = input_layer((1, 8, 6, 7)) + input_layer((3, 5), "rois")
_SEQUENCE = input_layer((3, 2, 5)) + input_layer((3, 2), "cont")
_ONE_OF_A_KIND = [
    (
        "".join(
            input_layer(shape, name)
            for name, shape in [
                ("data", (1, 3, 48, 100)),
                ("cells", (1, 2, 3, 5)),
                ("offsets", (1, 180)),
                ("scores", (1, 135)),
            ]
        )
        + test_detection.detector("keep_top_k: 12 nms_param { nms_threshold: 0.4 top_k: 15 }"),
        [],
    ),
    (
        input_layer((1, 18, 3, 4))
        + input_layer((1, 36, 3, 4), "offsets")
        + input_layer((1, 3), "size")
        + layer(
            "Python",
            "y",
            ["data", "offsets", "size"],
            "python_param { layer: 'ProposalLayer' param_str: \"'feat_stride': 16\" }"
            "proposal_param { base_size: 16 min_size: 1 post_nms_topn: 8 }",
        ),
        [],
    ),
    *(
        (_REGIONS + layer(kind, "y", ["data", "rois"], f"{fields} spatial_scale: 0.5 }}"), [])
        for kind, fields in [
            ("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 3"),
            ("PSROIPooling", "psroi_pooling_param { output_dim: 2 group_size: 2"),
        ]
    ),
    *(
        (_SEQUENCE + layer(kind, "y", ["data", "cont"], "recurrent_param { num_output: 4 }"), blobs)
        for kind, blobs in [
            ("LSTM", [(16, 5), (16,), (16, 4)]),
            ("RNN", [(4, 5), (4,), (4, 4), (4, 4), (4,)]),
        ]
    ),
    *(
        (input_layer((1, 4, 4, 6)) + text, [])
        for text in [
            layer("SPP", "y", "data", "spp_param { pyramid_height: 2 }"),
            layer("Reorg", "y", "data", "reorg_param { stride: 2 }"),
            layer("Slice", "y", "data", "slice_param { axis: 1 slice_point: 1 }", ["a", "b"]),
            layer("Custom", "y", "data", "custom_param { shape { dim: 1 dim: 4 } }"),
            layer("Pooling", "a", "data", "pooling_param { kernel_size: 2 stride: 2 }", ["a", "b"])
            + layer("Upsample", "y", ["a", "b"], "upsample_param { scale: 2 }"),
        ]
    ),
]
_LAYERS = [
    *((text, [random_array(*shape) for shape in shapes]) for text, shapes in _ONE_OF_A_KIND * 2),
    *(
        (_HEAD + text, [random_array(*shape) for shape in shapes])
        for text, shapes in test_lowering.AGAINST_OPENCV
    ),
    *((_HEAD + text, blobs) for text, blobs, _ in test_lowering.AGAINST_FORMULAS),
]
_networks = {}


@cache
def _trained():
    pairs = [(path, list(path.parent.glob("*.prototxt"))) for path in trained("*.caffemodel")]
    return [(texts[0], weights) for weights, texts in pairs if texts]


def whole_network(rng, folder):
    chance = rng.random()
    if chance < 0.08:
        return _content(*rng.choice(_trained()))
    if chance < 0.35:
        if (seed := rng.randrange(32)) not in _networks:
            _networks[seed] = _content(*write_network(folder, seed, length=4))
        return _networks[seed]
    text, blobs = rng.choice(_LAYERS)
    return _content(*write_caffe(folder, text, {"y": blobs}))


def _content(prototxt, caffemodel):
    return prototxt.read_text(encoding="utf-8"), caffemodel.read_bytes()
