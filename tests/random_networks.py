"""Seeded random ONNX networks, with branches, odd sizes and every kind of window."""

import numpy as np

from engine.net.hardware import Hardware
from tests.quantized import load_graph


class Builder:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        shape = (
            self.pick(1, 1, 1, 3),
            self.between(1, 12),
            self.between(7, 19),
            self.between(5, 15),
        )
        self.shapes, self.lines, self.weights, self.read = {"x": shape}, [], {}, set()

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def pick(self, *choices):
        return choices[self.between(0, len(choices) - 1)]

    def constant(self, values):
        name = f"c{len(self.weights)}"
        values = np.asarray(values)
        self.weights[name] = values.astype(np.float32 if values.dtype.kind == "f" else np.int64)
        return name

    def normal(self, *shape):
        return self.constant(self.rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:])))

    def node(self, operator, operands, shape):
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {operator}({', '.join(operands)})")
        self.read.update(operands)
        self.shapes[name] = tuple(map(int, shape))
        return name

    def window(self, size, dilates):
        kernel = np.array([self.between(1, 4), self.between(1, 3)])
        stride = np.array([self.pick(1, 1, 2, 3), self.pick(1, 1, 2)])
        dilation = np.array([self.pick(1, 1, 2) if dilates else 1, 1])
        reach = (kernel - 1) * dilation + 1
        pads = self.rng.integers(0, kernel, (2, 2))
        if (size + pads.sum(0) < reach).any():
            return self.window(size, dilates)
        text = (
            f"kernel_shape={kernel.tolist()}, strides={stride.tolist()}, "
            f"dilations={dilation.tolist()}, pads={pads.ravel().tolist()}"
        )
        return text, kernel.tolist(), (size + pads.sum(0) - reach) // stride + 1

    def convolution(self, x):
        batch, channels, *size = self.shapes[x]
        groups = self.pick(1, 1, *(g for g in range(1, channels + 1) if channels % g == 0))
        outputs = groups * self.between(1, max(24 // groups, 1))
        text, kernel, result = self.window(np.array(size), dilates=True)
        operands = [x, self.normal(outputs, channels // groups, *kernel), self.normal(outputs)]
        return self.node(f"Conv<{text}, group={groups}>", operands, (batch, outputs, *result))

    def deconvolution(self, x):
        batch, channels, height, width = self.shapes[x]
        outputs, kernel, pad = self.between(1, 9), self.between(2, 4), self.pick(0, 1)
        shape = (batch, outputs, 2 * height - 2 + kernel - pad, width + 1)
        operator = f"ConvTranspose<strides=[2,1], pads=[{pad},0,0,0]>"
        return self.node(operator, [x, self.normal(channels, outputs, kernel, 2)], shape)

    def pool(self, x):
        text, _, result = self.window(np.array(self.shapes[x][2:]), dilates=False)
        operator = f"{self.pick('Max', 'Average')}Pool<{text}>"
        return self.node(operator, [x], (*self.shapes[x][:2], *result))

    def activation(self, x):
        return self.node(self.pick("Relu", "Relu", "LeakyRelu", "Sigmoid"), [x], self.shapes[x])

    def residual(self, x):
        other = self.pick(*(name for name, s in self.shapes.items() if s == self.shapes[x]))
        return self.node(self.pick("Add", "Add", "Mul", "Max"), [x, other], self.shapes[x])

    def excitation(self, x):
        mean = self.node("GlobalAveragePool", [x], (*self.shapes[x][:2], 1, 1))
        return self.node("Mul", [x, mean], self.shapes[x])

    def offset(self, x):
        return self.node("Add", [x, self.normal(*self.shapes[x][2:])], self.shapes[x])

    def concat(self, x):
        axis, shape = self.pick(1, 1, 2, 3), list(self.shapes[x])
        fitting = [
            n
            for n, s in self.shapes.items()
            if len(s) == 4 and (np.delete(s, axis) == np.delete(shape, axis)).all()
        ]
        parts = [x, *(self.pick(*fitting) for _ in range(self.between(1, 2)))]
        shape[axis] = sum(self.shapes[name][axis] for name in parts)
        return self.node(f"Concat<axis={axis}>", parts, shape)

    def slice(self, x):
        axis, shape = self.pick(1, 1, 2, 3), list(self.shapes[x])
        start = self.between(0, shape[axis] // 2)
        shape[axis] = self.between((shape[axis] - start + 1) // 2, shape[axis] - start)
        bounds = ([start], [start + shape[axis]], [axis])
        return self.node("Slice", [x, *map(self.constant, bounds)], shape)

    def rearrangement(self, x):
        batch, channels, height, width = self.shapes[x]
        shape = (batch, channels, width, height)
        if self.pick(True, False):
            return self.node("Transpose<perm=[0,1,3,2]>", [x], shape)
        return self.node("Reshape", [x, self.constant(shape)], shape)

    def attention(self, x):
        batch, channels, height, width = self.shapes[x]
        keys = self.node("Transpose<perm=[0,1,3,2]>", [x], (batch, channels, width, height))
        scores = self.node("MatMul", [x, keys], (batch, channels, height, height))
        shares = self.node("Softmax", [scores], self.shapes[scores])
        return self.node("MatMul", [shares, x], self.shapes[x])

    def layer_norm(self, x):
        gain, shift = (self.normal(self.shapes[x][3]) for _ in range(2))
        return self.node("LayerNormalization", [x, gain, shift], self.shapes[x])

    def silu(self, x):
        return self.node("Mul", [x, self.node("Sigmoid", [x], self.shapes[x])], self.shapes[x])

    def depth_to_space(self, x):
        batch, _, height, width = self.shapes[x]
        deep = self.node("Concat<axis=1>", [x] * 4, (batch, 4 * self.shapes[x][1], height, width))
        operator = f'DepthToSpace<blocksize=2, mode="{self.pick("DCR", "CRD")}">'
        return self.node(operator, [deep], (*self.shapes[x][:2], 2 * height, 2 * width))

    def recurrent(self, x):
        batch, channels, rows, terms = self.shapes[x]
        operator, gates = self.pick(("LSTM", 4), ("LSTM", 4), ("GRU", 3), ("RNN", 1))
        direction, size = self.pick("forward", "reverse", "bidirectional"), self.between(2, 9)
        ways, steps = 1 + (direction == "bidirectional"), (batch * channels, rows, terms)
        sequence = self.node("Reshape", [x, self.constant(steps)], steps)
        weights = [self.normal(ways, gates * size, count) for count in (terms, size)]
        return self.node(
            f'{operator}<hidden_size={size}, direction="{direction}">',
            [sequence, *weights, self.normal(ways, 2 * gates * size)],
            (batch * channels, ways, rows, size),
        )

    def on_cpu(self, x):
        return self.node("Hardmax<axis=1>", [x], self.shapes[x])

    def dense(self, x):
        batch, terms, outputs = self.shapes[x][0], np.prod(self.shapes[x][1:]), self.between(2, 40)
        flat = self.node("Flatten", [x], (batch, terms))
        return self.node("Gemm<transB=1>", [flat, self.normal(outputs, terms)], (batch, outputs))


def random_network(folder, seed, length=12):
    builder = Builder(seed)
    kinds = ["convolution"] * 5 + ["activation", "residual", "concat"] * 2
    kinds += ["deconvolution", "pool", "excitation", "offset", "slice", "rearrangement", "on_cpu"]
    kinds += ["attention", "layer_norm", "silu", "depth_to_space", "recurrent"]
    for _ in range(length):
        small = [
            name
            for name, shape in builder.shapes.items()
            if len(shape) == 4 and np.prod(shape) < 12_000
        ]
        getattr(builder, builder.pick(*kinds))(builder.pick(*small[-3:]))
    builder.dense(min(builder.shapes, key=lambda name: np.prod(builder.shapes[name])))
    outputs = ", ".join(name for name in builder.shapes if name not in builder.read)
    graph = f"(float{list(builder.shapes['x'])} x) => ({outputs}) {{ {' '.join(builder.lines)} }}"
    return load_graph(folder, graph, builder.weights)


def tiny_hardware(seed):
    rng = np.random.default_rng(seed)
    return Hardware(
        layout=["planar", "channels_last"][seed % 2],
        alignment=int(rng.choice([1, 8, 16])),
        input_lanes=int(rng.choice([2, 8])),
        output_lanes=int(rng.choice([2, 8])),
        local_bytes=int(rng.choice([768, 1536, 4096])),
        bank_bytes=64,
        shared_bytes=int(rng.choice([0, 4000])),
        instruction_cycles=1,
    )
