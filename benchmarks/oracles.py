"""A model's file in its own framework, or in OpenCV where that cannot be installed."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

import engine

Arrays = dict[str, np.ndarray]

_ONNX_TYPES = {"tensor(float16)": np.float16, "tensor(double)": np.float64}


def run_oracle(model: engine.Model, weights: Path | None, inputs: Arrays) -> Arrays:
    """Inputs and outputs are real values. `model` gives only the file, its names and shapes."""
    suffix = model.path.suffix
    if suffix == ".onnx":
        return _onnx_runtime(model.path, inputs)
    if suffix == ".tflite":
        return _litert(model, inputs)
    return _opencv(model, weights, inputs)


def _onnx_runtime(path: Path, inputs: Arrays) -> Arrays:
    import onnxruntime  # after engine, which turns its telemetry off

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options)
    feeds = {
        given.name: inputs[given.name].astype(_ONNX_TYPES.get(given.type, inputs[given.name].dtype))
        for given in session.get_inputs()
    }
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, feeds), strict=True))


def _litert(model: engine.Model, inputs: Arrays) -> Arrays:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType.BUILTIN_REF if model.stated else OpResolverType.AUTO
    interpreter = Interpreter(str(model.path), experimental_op_resolver_type=kernels)
    for given in interpreter.get_input_details():
        interpreter.resize_tensor_input(given["index"], inputs[given["name"]].shape)
    interpreter.allocate_tensors()
    for given in interpreter.get_input_details():
        array, (scale, zero) = inputs[given["name"]], given["quantization"]
        if scale:
            codes = np.iinfo(given["dtype"])
            array = (np.round(array / scale) + zero).clip(codes.min, codes.max)
        interpreter.set_tensor(given["index"], array.astype(given["dtype"]))
    interpreter.invoke()
    outputs = {}
    for output in interpreter.get_output_details():
        array, (scale, zero) = interpreter.get_tensor(output["index"]), output["quantization"]
        outputs[output["name"]] = scale * (array.astype(np.float64) - zero) if scale else array
    return outputs


class _Upsample:
    """OpenCV lacks this layer of Caffe's forks."""

    def __init__(self, parameters: dict[str, Any], blobs: object) -> None:
        self.scale = int(parameters["scale"])

    def getMemoryShapes(self, shapes: list[list[int]]) -> list[list[int]]:
        batch, channels, height, width = shapes[0]
        return [[batch, channels, height * self.scale, width * self.scale]]

    def forward(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        return [inputs[0].repeat(self.scale, 2).repeat(self.scale, 3)]


class _DepthToSpace:
    """OpenCV's own layer looks for an attribute that TensorFlow does not write."""

    def __init__(self, parameters: dict[str, Any], blobs: object) -> None:
        self.size = int(parameters["block_size"])

    def getMemoryShapes(self, shapes: list[list[int]]) -> list[list[int]]:
        batch, channels, height, width = shapes[0]
        return [[batch, channels // self.size**2, height * self.size, width * self.size]]

    def forward(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        blocks = inputs[0].reshape(1, self.size, self.size, -1, *inputs[0].shape[2:])
        (shape,) = self.getMemoryShapes([list(inputs[0].shape)])
        return [blocks.transpose(0, 3, 4, 1, 5, 2).reshape(shape).copy()]


def _opencv(model: engine.Model, weights: Path | None, inputs: Arrays) -> Arrays:
    is_caffe = weights is not None
    lacking = _Upsample if is_caffe else _DepthToSpace
    layer_type = lacking.__name__.lstrip("_")
    writers = {name: layer.name for layer in model.layers.values() for name in layer.outputs}
    cv2.dnn_registerLayer(layer_type, lacking)
    try:
        net = cv2.dnn.readNet(str(weights), str(model.path)) if is_caffe else None
        net = net or cv2.dnn.readNetFromTensorflow(str(model.path))
        net.enableWinograd(False)  # it costs OpenCV a digit
        for name, array in inputs.items():
            net.setInput(array if is_caffe else array.transpose(0, 3, 1, 2).copy(), name * is_caffe)
        wanted = [writers[name] for name in model.outputs]
        arrays = net.forward(wanted) if is_caffe or len(wanted) > 1 else [net.forward()]
    finally:
        cv2.dnn_unregisterLayer(layer_type)
    outputs = dict(zip(model.outputs, arrays, strict=True))
    for name, array in outputs.items():
        if array.ndim == 4 and array.shape != model.outputs[name]:  # OpenCV is channels first
            outputs[name] = array.transpose(0, 2, 3, 1)
    return outputs
