"""Writing small frozen TensorFlow graphs for tests, and running them in OpenCV for comparison."""

import cv2
import numpy as np
from tensorboardX.proto import types_pb2
from tensorboardX.proto.graph_pb2 import GraphDef

_TYPES = {"float32": types_pb2.DT_FLOAT, "int32": types_pb2.DT_INT32, "bool": types_pb2.DT_BOOL}


class Graph:
    """Tensors are their names."""

    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)
        self.stored = GraphDef()

    def op(self, kind, *inputs, name=None, **attributes):
        """`inputs` may hold numbers, lists and arrays as constants."""
        operands = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        name = name or f"{kind}_{len(self.stored.node)}"
        node = self.stored.node.add(name=name, op=kind, input=operands)
        for key, setting in attributes.items():
            if isinstance(setting, list):
                node.attr[key].list.i.extend(setting)
            elif isinstance(setting, str):
                node.attr[key].s = setting.encode()
            else:
                setattr(node.attr[key], {bool: "b", int: "i", float: "f"}[type(setting)], setting)
        return name

    def input(self, shape, name="x"):
        self.op("Placeholder", name=name)
        attributes = self.stored.node[-1].attr
        attributes["dtype"].type = types_pb2.DT_FLOAT
        for size in shape:
            attributes["shape"].shape.dim.add(size=size)
        return name

    def constant(self, array):
        array = np.asarray(array)
        array = array.astype({"f": "float32", "i": "int32", "b": "bool"}[array.dtype.kind])
        name, attributes = self.op("Const"), self.stored.node[-1].attr
        tensor = attributes["value"].tensor
        tensor.dtype = attributes["dtype"].type = _TYPES[array.dtype.name]
        if array.shape == () and array.dtype == np.int32:
            tensor.int_val.append(array.item())  # as TensorFlow does; OpenCV looks nowhere else
        else:
            tensor.tensor_content = array.tobytes()
        for size in array.shape:
            tensor.tensor_shape.dim.add(size=size)
        return name

    def weights(self, *shape):
        return self.constant(self.rng.normal(0, 0.4, shape))

    def window(self, kind, *inputs, stride=(1, 1), padding="SAME", **attributes):
        attributes = {"strides": [1, *stride, 1], "data_format": "NHWC", **attributes}
        return self.op(kind, *inputs, padding=padding, **attributes)

    def save(self, path):
        text = path.suffix == ".pbtxt"
        path.write_bytes(str(self.stored).encode() if text else self.stored.SerializeToString())
        return path


def run_opencv(path, picture):
    """The last node's result. OpenCV takes and gives pictures with their channels first."""
    net = cv2.dnn.readNetFromTensorflow(str(path))
    net.setInput(np.ascontiguousarray(picture.transpose(0, 3, 1, 2)))
    result = net.forward()
    return result.transpose(0, 2, 3, 1) if result.ndim == 4 else result
