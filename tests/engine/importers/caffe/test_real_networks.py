import cv2
import numpy as np
import pytest

from engine.errors import InputError
from engine.graph.ancestry import sources_of
from engine.importers.caffe import load_caffe
from tests.shared_data import SHARED, needs_shared

pytestmark = needs_shared

WEIGHTS = sorted([*SHARED.glob("zoo/caffe/*/*.caffemodel"), *SHARED.glob("corpus/**/*.caffemodel")])
PROTOTXTS = sorted(SHARED.glob("corpus/**/*.prototxt"))
# Caffe refuses it too: its 2x2 pool with stride 1 makes 12 out of 13, where Darknet keeps 13.
BROKEN = {"yolov3_tiny.prototxt": r"layer21-route.*24, 24.*26, 26"}


class Upsample:
    """The one layer of these networks that OpenCV lacks."""

    def __init__(self, parameters, blobs):
        self.scale = int(parameters["scale"])

    def getMemoryShapes(self, shapes):
        batch, channels, height, width = shapes[0]
        return [[batch, channels, height * self.scale, width * self.scale]]

    def forward(self, inputs):
        return [inputs[0].repeat(self.scale, 2).repeat(self.scale, 3)]


@pytest.fixture(autouse=True)
def upsample_in_opencv():
    cv2.dnn_registerLayer("Upsample", Upsample)
    yield
    cv2.dnn_unregisterLayer("Upsample")


def label(path):
    return path.relative_to(SHARED).as_posix()


@pytest.mark.parametrize("weights", WEIGHTS, ids=label)
def test_matches_opencv(weights):
    (prototxt,) = weights.parent.glob("*.prototxt")
    model = load_caffe(prototxt, weights, {})
    wanted = list(model.outputs)
    rng = np.random.default_rng(0)
    inputs = {name: rng.random(shape, np.float32) for name, shape in model.inputs.items()}

    oracle = cv2.dnn.readNetFromCaffe(str(prototxt), str(weights))
    oracle.enableWinograd(False)
    for name, array in inputs.items():
        oracle.setInput(array, name)
    writers = {name: layer.name for layer in model.layers.values() for name in layer.outputs}
    expected = oracle.forward([writers[name] for name in wanted])

    actual = model.run(inputs)
    for name, reference in zip(wanted, expected, strict=True):
        assert actual[name].shape == model.outputs[name] == reference.shape
        assert np.abs(actual[name] - reference).max() <= 1e-4 * np.ptp(reference)


@pytest.mark.parametrize("prototxt", PROTOTXTS, ids=label)
def test_loads_without_weights(prototxt):
    is_network = b"bottom" in prototxt.read_bytes()
    if reason := BROKEN.get(prototxt.name) if is_network else "not a Caffe network":
        with pytest.raises(InputError, match=reason):
            load_caffe(prototxt, None, {})
        return
    model = load_caffe(prototxt, None, {})
    lowered = {name for node in model.graph for name in sources_of(node)}
    assert lowered == {layer.name for layer in model.layers.values() if layer.type != "Input"}
    values = [*model.graph.inputs, *model.graph.initializers.values()]
    values += [value for node in model.graph for value in node.outputs]
    assert len({value.name for value in values}) == len(values)
    assert len({node.name for node in model.graph}) == len(model.graph)
