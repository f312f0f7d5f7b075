"""Random Caffe networks whose height, width and channels all differ."""

import numpy as np

from engine.importers.caffe import load_caffe
from tests.caffe_files import input_layer, layer, write_caffe


class Network:
    """Each step is a method that gives a type, its parameters and its blobs' shapes."""

    def __init__(self, folder, seed):
        self.folder, self.rng = folder, np.random.default_rng(seed)
        self.shape = self.input_shape = (self.pick(1, 2), self.pick(3, 4, 6), 19, self.pick(23, 26))
        self.text, self.weights, self.top = input_layer(self.shape), {}, "data"
        self.earlier = {}

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def grow(self, name):
        steps = [self.convolution] * 3 + [self.pooling] * 2 + [self.merge] * 2
        steps += [self.deconvolution, self.pointwise, self.per_channel, self.movement]
        self.bottoms = [self.top]
        kind, fields, blobs = self.pick(*steps)()
        self.text += layer(kind, name, self.bottoms, fields)
        self.weights[name] = [self.rng.normal(size=s) / np.sqrt(np.prod(s[1:])) for s in blobs]
        if kind == "BatchNorm":
            self.weights[name][1:] = [np.abs(blob) + 0.5 for blob in self.weights[name][1:]]
        self.earlier[self.shape[0], *self.shape[2:]] = self.top, self.shape
        self.top = name
        self.shape = load_caffe(write_caffe(self.folder, self.text)[0], None, {}).outputs[name]

    def window(self):
        sizes = [self.pick(*range(1, min(size, 4) + 1)) for size in self.shape[2:]]
        fields = ""
        for axis, size, room in zip("hw", sizes, self.shape[2:], strict=True):
            stride = self.pick(1, min(size, 2)) if room > 6 else 1
            fields += f"kernel_{axis}: {size} stride_{axis}: {stride} "
            fields += f"pad_{axis}: {self.pick(0, (size - 1) // 2)} "
        return sizes, fields

    def convolution(self):
        (sizes, fields), channels = self.window(), self.shape[1]
        group = self.pick(1, 1, channels)
        filters = group * self.pick(1, 2) if 1 < group < 9 else channels if group > 1 else 5
        fields = f"convolution_param {{ num_output: {filters} group: {group} {fields} }}"
        return "Convolution", fields, [(filters, channels // group, *sizes), (filters,)]

    def deconvolution(self):
        sizes, fields = self.window()
        fields = f"convolution_param {{ num_output: 7 {fields} }}"
        return "Deconvolution", fields, [(self.shape[1], 7, *sizes), (7,)]

    def pooling(self):
        kind, rounds_up = self.pick("MAX", "AVE"), self.pick("true", "false")
        return (
            "Pooling",
            f"pooling_param {{ pool: {kind} ceil_mode: {rounds_up} {self.window()[1]}}}",
            [],
        )

    def pointwise(self):
        return self.pick("ReLU", "TanH", "Sigmoid", "AbsVal", "ELU"), "", []

    def per_channel(self):
        each = (self.shape[1],)
        return self.pick(
            ("BatchNorm", "", [each, each, (1,)]),
            ("Scale", "scale_param { bias_term: true }", [each, each]),
            ("PReLU", "", [each]),
            ("LRN", "lrn_param { local_size: 3 alpha: 1 }", []),  # OpenCV has another default
        )

    def movement(self):
        return self.pick(
            ("Permute", "permute_param { order: 0 order: 1 order: 3 order: 2 }", []),
            ("Interp", "interp_param { height: 13 width: 17 }", []),
        )

    def merge(self):
        other, shape = self.earlier.get((self.shape[0], *self.shape[2:]), (None, None))
        if other is None:
            return self.pointwise()
        self.bottoms.append(other)
        if shape != self.shape:
            return "Concat", "", []
        return "Eltwise", f"eltwise_param {{ operation: {self.pick('SUM', 'MAX', 'PROD')} }}", []


def write_network(folder, seed, length):
    """The prototxt and the caffemodel."""
    network = Network(folder, seed)
    for index in range(length):
        network.grow(f"layer{index}")
    return write_caffe(folder, network.text, network.weights)
