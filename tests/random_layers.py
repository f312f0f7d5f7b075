"""Seeded random layers of every class, with inputs, for comparing two ways to run them.

`random_layer(kind, numbers, seed)` takes a key of KINDS and a key of NUMBERS. Finishes are scaled
to the sums that really occur, so that outputs spread over their codes instead of saturating.
"""

import msgspec
import numpy as np
from onnx import TensorProto, helper

from engine.net import layers
from engine.net.coding import FixedPoint, Linear, Logarithmic, PerChannel, Real, Unrounded
from engine.net.finish import DoubleRescale, FloatFinish, IntegerFinish, Rescale
from engine.simulate import specification

BYTES, WORDS = ("int8", "uint8"), ("int16", "uint16")
# The types of activations, and of weights. "float" sums in float32, whatever the codings.
NUMBERS = {
    "8-bit": (BYTES, ("int8",)),
    "16-bit": (WORDS + WORDS + BYTES, ("int8", "int16")),
    "float": (("float32", "float32", "int8", "uint16"), ("float32", "int8")),
    "logarithmic": (
        ("uint8", "uint8", "uint16", "uint16", "int32", "float32"),
        ("uint8", "uint16"),
    ),
}
CHANNELS = (1, 2, 3, 5, 8, 16, 17, 24, 32, 33, 48, 70)


def random_codes(rng, shape, dtype):
    """Over the whole range of the type, and now and then only at its two ends."""
    if dtype == "float32":
        return rng.normal(0, 2, shape).astype(dtype)
    limits = np.iinfo(dtype)
    if rng.random() < 0.2:
        return rng.choice(np.array([limits.min, limits.max], dtype), shape)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def random_inputs(layer, seed=0):
    rng = np.random.default_rng(seed)
    return [random_codes(rng, tensor.shape, tensor.coding.dtype) for tensor in layer.inputs]


class _SumMeter(IntegerFinish, frozen=True):
    """Makes the specification return a layer's sums."""

    def apply(self, sums, coding):
        return sums


class _Maker:
    def __init__(self, numbers, seed):
        self.rng = np.random.default_rng(seed)
        self.activation_types, self.weight_types = NUMBERS[numbers]
        self.is_logarithmic = numbers == "logarithmic"
        self.is_float = numbers == "float" or self.is_logarithmic

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def between(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def coding(self, dtype=None):
        dtype = dtype or self.pick(*self.activation_types)
        if dtype == "float32":
            return Unrounded() if self.is_logarithmic else Real()
        if dtype == "int32":
            return FixedPoint()
        if self.is_logarithmic:
            return Logarithmic.holding(self.rng.uniform(1, 60), np.iinfo(dtype).bits)
        limits = np.iinfo(dtype)
        zero = self.pick(0, limits.min, limits.max, *[self.between(limits.min, limits.max)] * 3)
        return Linear(float(self.rng.uniform(4, 16)) / 2**limits.bits, zero, dtype)

    def shape(self, channels=None, rank=None):
        space = [self.between(1, 13) for _ in range((rank or self.pick(2, 3, 4, 4, 4, 4)) - 2)]
        return (self.pick(1, 1, 2), channels or self.pick(*CHANNELS), *space)

    def tensor(self, shape, coding=None):
        return layers.Tensor(f"t{self.between(0, 10**9)}", tuple(shape), coding or self.coding())

    def rescale(self, factor, channels, largest_sum, signs=(1,)):
        """Near the factor, in the style of one chip or another, and safe in 64 bits."""
        factors = factor * self.rng.uniform(0.5, 2, self.pick(1, channels))
        bits = min(self.pick(31, 31, 15, 8, 2), 61 - int(largest_sum).bit_length())
        total = np.clip(bits - np.frexp(factors)[1], 0, 62)
        multiplier = np.minimum(np.ldexp(factors, total), 2**bits - 1).astype(np.int64)
        up = self.pick(np.minimum(total, 31), np.minimum(total, 31), total, 0 * total, total // 2)
        return Rescale.of(multiplier * self.rng.choice(signs, len(factors)), up, total - up)

    def finish(self, sums, output):
        channels = output.shape[1]
        lowest, highest = output.coding.code_range
        largest = np.abs(sums).max() + 1
        factor, safe = (highest - lowest) / largest * self.pick(0.5, 0.5, 2), largest * 64
        rescale = self.rescale(factor, channels, safe)
        if self.rng.random() < 0.15:
            rescale = DoubleRescale(factor * self.rng.uniform(0.5, 2, self.pick(1, channels)))
        negative = self.pick(None, None, self.rescale(factor / 4, channels, safe, (1, -1)))
        low = self.pick(lowest, lowest, min(output.coding.zero_point, highest - 50))
        return IntegerFinish(rescale, low, self.pick(highest, highest - 9), negative)

    def plain(self, cls, inputs, output, **fields):
        name = cls.__name__.lower()
        return cls(name=name, kind=name, sources=(), inputs=tuple(inputs), output=output, **fields)

    def finished(self, cls, inputs, shape, **fields):
        output = self.tensor(shape)
        if self.is_float:
            slope = self.rng.normal(0, 0.5, self.pick(1, shape[1])).astype(np.float32)
            clamp = self.pick((-np.inf, np.inf), (-np.inf, np.inf), (0.0, 6.0), (-1.1, np.inf))
            finish = FloatFinish(*clamp, self.pick(None, slope))
            return self.plain(cls, inputs, output, finish=finish, **fields)
        draft = self.plain(cls, inputs, output, finish=_SumMeter(Rescale.of(), 0, 0), **fields)
        sums = specification.compute(draft, random_inputs(draft))
        return msgspec.structs.replace(draft, finish=self.finish(sums, output))

    def weighted(self, shape):
        dtype, outputs = self.pick(*self.weight_types), shape[0]
        codes = random_codes(self.rng, shape, dtype)
        scales = self.rng.uniform(0.001, 0.01, outputs).astype(np.float32)
        coding = Real() if dtype == "float32" else PerChannel(scales, dtype)
        if self.is_logarithmic:
            coding = Logarithmic.holding(scales[0] * 10, np.iinfo(dtype).bits)
        if self.is_float:
            bias = random_codes(self.rng, outputs, "float32")
        else:
            bias = self.rng.integers(-1, 2, outputs) * self.pick(*[9999] * 8, 2**30, 2**31 - 1)
            bias += self.rng.integers(-999, 999, outputs)
        return {"weights": layers.Constant(codes, coding), "bias": bias}

    def axis(self, size, spread, crops):
        """Kernel, stride, dilation, the two pads, and the size of the output."""
        while True:
            cells, stride = self.pick(1, 2, 3, 3, 5), self.pick(1, 1, 2, 3)
            dilation, length = self.pick(1, 1, 1, 2, 3), (size - 1) * spread + 1
            before, after = (self.between(-1 if crops else 0, cells - 1 + crops) for _ in range(2))
            room = length + before + after - (cells - 1) * dilation - 1
            if room >= 0:
                return cells, stride, dilation, before, after, room // stride + 1

    def window(self, shape, spread=(1, 1), crops=False):
        axes = [(1, 1, 1, 0, 0, 1)] * (4 - len(shape))
        axes += [self.axis(size, spread[i], crops) for i, size in enumerate(shape[2:], len(axes))]
        kernel, stride, dilation, before, after, sizes = zip(*axes, strict=True)
        return layers.Window(kernel, stride, dilation, before + after), sizes[4 - len(shape) :]

    def convolution(self, groups=1, inputs=None, outputs=None, spread=(1, 1)):
        inputs, outputs = inputs or self.pick(*CHANNELS), outputs or self.pick(*CHANNELS)
        source = self.tensor(self.shape(groups * inputs, 4 if spread != (1, 1) else None))
        window, sizes = self.window(source.shape, spread, crops=True)
        fields = self.weighted((groups * outputs, inputs, *window.kernel))
        fields |= {"window": window, "groups": groups, "spread": spread}
        shape = (source.shape[0], groups * outputs, *sizes)
        return self.finished(layers.Convolution, [source], shape, **fields)

    def grouped(self):
        return self.convolution(self.pick(2, 3, 8), self.pick(1, 3, 4), self.pick(2, 4, 5, 35))

    def depthwise(self):
        return self.convolution(self.pick(*CHANNELS), 1, 1)

    def transposed(self):
        channels = self.pick((1, None, None), (1, 3, 3), (2, 3, 5), (19, 1, 1))
        return self.convolution(*channels, spread=(self.between(2, 4), self.between(1, 3)))

    def dense(self):
        rows, inputs = self.pick(1, 1, 3, 15), self.pick(1, 7, 64, 511, 1500)
        outputs = self.pick(*CHANNELS)
        fields = self.weighted((outputs, inputs))
        return self.finished(layers.Dense, [self.tensor((rows, inputs))], (rows, outputs), **fields)

    def pool(self):
        source = self.tensor(self.shape())
        window, sizes = self.window(source.shape)
        counted = tuple(self.between(0, pad) for pad in window.pads)
        fields = {"operation": self.pick("max", "average"), "counted_pads": counted}
        shape = (*source.shape[:2], *sizes)
        return self.finished(layers.Pool, [source], shape, window=window, **fields)

    def mean(self):
        source = self.tensor(self.shape())
        ones = [1] * self.pick(0, len(source.shape) - 2)
        return self.finished(layers.Mean, [source], (*source.shape[:2], *ones))

    def elementwise(self):
        shape = self.shape()
        smaller = tuple(self.pick(1, size) for size in shape)
        shapes = self.pick((shape, shape), (shape, shape), (shape, smaller), (smaller, shape))
        inputs = [self.tensor(each) for each in shapes]
        fields = {"operation": self.pick(*specification.OPERATIONS)}
        if self.rng.random() < 0.3:
            last = inputs.pop()
            codes = random_codes(self.rng, last.shape, last.coding.dtype)
            fields["constant"] = layers.Constant(codes, last.coding)
        if not self.is_float and fields["operation"] != "multiply" and self.rng.random() < 0.8:
            factor = self.pick(0.7, 100, 2**19)
            fields["alignment"] = tuple(self.rescale(factor, shape[1], 2**16) for _ in range(2))
        return self.finished(layers.Elementwise, inputs, shape, **fields)

    def recode(self):
        source = self.tensor(self.shape())
        return self.finished(layers.Recode, [source], source.shape)

    def lookup(self):
        stored = self.pick(*(dtype for dtype in self.activation_types if "32" not in dtype))
        source = self.tensor(self.shape(), self.coding(stored))
        output = self.tensor(source.shape)
        table = random_codes(self.rng, 2 ** np.iinfo(stored).bits, output.coding.dtype)
        return self.plain(layers.Lookup, [source], output, table=table)

    def blend(self, size):
        places = self.rng.uniform(0, size - 1, self.between(1, 50))
        first, weights = places.astype(np.int64), np.stack([1 - places % 1, places % 1])
        whole = np.round(weights * 2 ** self.pick(4, 10)).astype(np.int64)
        second = np.minimum(first + 1, size - 1)
        return layers.Blend(first, second, weights.astype(np.float32) if self.is_float else whole)

    def resize(self):
        source = self.tensor(self.shape(rank=4))
        rows, columns = map(self.blend, source.shape[2:])
        shape = (*source.shape[:2], len(rows.first), len(columns.first))
        return self.finished(layers.Resize, [source], shape, rows=rows, columns=columns)

    def function(self):
        source = self.tensor(self.shape())
        x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, source.shape) for n in "xy")
        graph = helper.make_graph(
            [helper.make_node("Softmax", ["x"], ["y"], axis=1)], "f", [x], [y]
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        output = self.tensor(source.shape)
        return self.plain(layers.Function, [source], output, onnx=model.SerializeToString())

    def moved(self, cls, shapes, shape, **fields):
        coding = self.coding()
        inputs = [self.tensor(each, coding) for each in shapes]
        return self.plain(cls, inputs, self.tensor(shape, coding), **fields)

    def reshape(self):
        shape = self.shape()
        return self.moved(layers.Reshape, [shape], (shape[0], int(np.prod(shape[1:]))))

    def transpose(self):
        shape = self.shape(rank=self.between(2, 5))
        order = tuple(self.rng.permutation(len(shape)).tolist())
        return self.moved(layers.Transpose, [shape], [shape[axis] for axis in order], order=order)

    def slice(self):
        shape = self.shape()
        starts = tuple(self.between(0, size - 1) for size in shape)
        steps = tuple(self.pick(1, 1, 2, -1) for _ in shape)
        sizes = [len(range(n)[a::step]) for n, a, step in zip(shape, starts, steps, strict=True)]
        return self.moved(layers.Slice, [shape], sizes, starts=starts, steps=steps)

    def gather(self):
        shape = self.shape()
        indices = tuple(self.pick(np.arange(n), self.rng.integers(0, n, 2 * n)) for n in shape)
        return self.moved(layers.Gather, [shape], map(len, indices), indices=indices)

    def concat(self):
        shape = self.shape()
        axis, sizes = self.between(0, len(shape) - 1), [self.between(1, 9) for _ in range(3)]
        *parts, whole = [(*shape[:axis], n, *shape[axis + 1 :]) for n in (*sizes, sum(sizes))]
        return self.moved(layers.Concat, parts, whole, axis=axis)

    def pad(self):
        shape = self.shape()
        before = tuple(self.between(0, 2) for _ in shape)
        sizes = [n + more + self.between(0, 2) for n, more in zip(shape, before, strict=True)]
        return self.moved(layers.Pad, [shape], sizes, before=before, value=self.pick(0.0, 1.5))


COMPUTING_KINDS = (
    *("convolution", "grouped", "depthwise", "transposed", "dense", "pool", "mean"),
    *("elementwise", "recode", "lookup", "resize"),
)
KINDS = (*COMPUTING_KINDS, "function", "reshape", "transpose", "slice", "gather", "concat", "pad")


def random_layer(kind, numbers, seed):
    return getattr(_Maker(numbers, [seed, KINDS.index(kind)]), kind)()
