"""The zoo's TFLite and TensorFlow models against their oracles."""

import cv2
import numpy as np
import pytest

from engine.graph.cutting import with_inputs, with_outputs
from engine.importers import load
from tests.onnx_files import random_inputs
from tests.shared_data import needs_shared, zoo
from tests.tflite_files import interpreter_for, real_values, run_litert

pytestmark = [needs_shared, pytest.mark.slow]


def each(format):
    return pytest.mark.parametrize("card", zoo(format), ids=lambda card: card["name"])


def opened(card):
    shapes = {entry["name"]: entry["shape"] for entry in card["inputs"]}
    return load(card["folder"] / card["files"]["model"], shapes=shapes)


@each("tflite")
def test_each_layer_follows_litert(card):
    """Rounding adds up along a quantized network, so each layer is given LiteRT's own inputs."""
    model = opened(card)
    interpreter = interpreter_for(model.path, experimental_preserve_all_tensors=True)
    run_litert(interpreter)
    tensors = {details["name"]: details for details in interpreter.get_tensor_details()}
    for layer in model.layers.values():
        part = with_inputs(with_outputs(model, layer.outputs, False), layer.inputs)
        inputs = {name: real_values(interpreter, tensors[name]) for name in part.inputs}
        for name, array in part.run(inputs).items():
            expected, step = (
                real_values(interpreter, tensors[name]),
                tensors[name]["quantization"][0],
            )
            if layer.type == "MEAN" and step:  # its codes saturate on noise, and floats do not
                array = array.clip(expected.min(), expected.max())
            error = np.abs(array - expected)
            if layer.type.endswith("LSTM"):  # it rounds at every step, and its cell saturates
                assert error.mean() < 2 * step
            else:
                assert error.max() <= (1.6 * step or 2e-5 * np.abs(expected).max()), layer


class DepthToSpace:
    """OpenCV's own layer looks for an attribute that TensorFlow does not write."""

    def __init__(self, parameters, blobs):
        self.size = parameters["block_size"]

    def getMemoryShapes(self, inputs):
        batch, channels, height, width = inputs[0]
        return [[batch, channels // self.size**2, height * self.size, width * self.size]]

    def forward(self, inputs):
        blocks = inputs[0].reshape(1, self.size, self.size, -1, *inputs[0].shape[2:])
        shape = self.getMemoryShapes([inputs[0].shape])[0]
        return [blocks.transpose(0, 3, 4, 1, 5, 2).reshape(shape).copy()]


@each("tensorflow")
def test_frozen_graphs_match_opencv(card):
    model = opened(card)
    inputs = random_inputs(model)
    cv2.dnn_registerLayer("DepthToSpace", DepthToSpace)
    try:
        net = cv2.dnn.readNetFromTensorflow(str(model.path))
        net.enableWinograd(False)  # it costs OpenCV a digit
        net.setInput(next(iter(inputs.values())).transpose(0, 3, 1, 2).copy())
        expected = net.forward()
    finally:
        cv2.dnn_unregisterLayer("DepthToSpace")
    (result,) = model.run(inputs).values()
    assert list(model.outputs) == card["outputs"]
    np.testing.assert_allclose(result.ravel(), expected.ravel(), atol=1e-4 * expected.max())
