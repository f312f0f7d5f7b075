import numpy as np
import pytest
from flatbuffers import flexbuffers

from engine.errors import InputError
from engine.graph.custom import UNKNOWN_DOMAIN, attributes_of
from engine.importers import load
from tests.tflite_files import Graph, interpreter_for, run_litert

ANCHORS, CLASSES = 60, 4


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"nms_score_threshold": 2.0},
        {"max_classes_per_detection": 2},
        {"use_regular_nms": True, "detections_per_class": 2},
        {"use_regular_nms": True, "num_classes": CLASSES + 1},
    ],
)
def test_detections_match_litert(options, tmp_path):
    g = Graph()
    options = {
        **{"max_detections": 12, "max_classes_per_detection": 1, "num_classes": CLASSES},
        **{"nms_score_threshold": 0.1, "nms_iou_threshold": 0.2},
        **{"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0},
    } | options
    anchors = np.float32(g.rng.uniform(0.2, 0.6, (ANCHORS, 4)))
    operands = [g.input((1, ANCHORS, 4)), g.input((1, ANCHORS, CLASSES + 1)), anchors]
    custom = flexbuffers.Dumps(options)
    outputs = g.op("TFLite_Detection_PostProcess", operands, count=4, custom=custom)
    path = g.save(tmp_path / "net.tflite", *outputs)
    inputs, expected = run_litert(interpreter_for(path))
    *results, count = load(path).run(inputs).values()
    *wanted, wanted_count = expected.values()
    assert count == wanted_count > 1
    rows = int(count.item()) * options["max_classes_per_detection"]
    for ours, theirs in zip(results, wanted, strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours[:, :rows], theirs[:, :rows], atol=1e-6)
        assert not ours[:, rows:].any()


def test_one_error_lists_all_that_cannot_run(tmp_path):
    g = Graph()
    x = g.conv(g.input((1, 5, 7, 3)), 3, 4)
    x = g.op("Warp", [x], custom=flexbuffers.Dumps({"gain": 2.5}), like=((1, 5, 7, 4),))
    x = g.op("GATHER", [g.conv(x, 4, 2), [[0]]], "Gather", axis=2, batch_dims=1)
    x = g.op("UNIQUE", [g.op("TANH", [x])], "Unique", count=2)[0]
    model = load(g.save(tmp_path / "net.tflite", x))
    with pytest.raises(InputError, match=r"Warp.*GATHER.*UNIQUE"):
        model.require_runnable()
    warp = next(node for node in model.graph if node.domain == UNKNOWN_DOMAIN)
    assert attributes_of(warp) == {"gain": 2.5}
    assert warp.inputs[0].shape == (1, 5, 7, 4)
