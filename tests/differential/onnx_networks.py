"""Random ONNX networks with every kind of layer, spelled as each opset has it."""

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper
from onnx.helper import make_tensor_type_proto

from tests.onnx_files import write_onnx
from tests.random_networks import Builder

OPSETS = (7, 9, 10, 11, 13, 13, 17, 19, 21)
# By the opset that brought them.
CURVES = {
    7: (
        *("Abs", "Cos", "Elu<alpha=0.7>", "HardSigmoid", "LeakyRelu<alpha=0.2>", "Neg", "Selu"),
        *("Sigmoid", "Sin", "Softplus", "Softsign", "Tanh", "Identity", "Dropout"),
    ),
    9: ("Erf",),
    12: ("Celu<alpha=1.5>",),
    14: ("HardSwish",),
    18: ("Mish",),
    20: ("Gelu", 'Gelu<approximate="tanh">'),
}
ON_ANY_RANK = (
    *["relu"] * 3,
    *["arithmetic"] * 3,
    *("curve", "curve", "clip", "prelu", "affine", "batch_norm", "positive_curve", "silu"),
    *("softmax", "slice", "split", "gather", "transpose", "reshape", "reduce", "layer_norm"),
    *("dense", "rows", "expand", "twins", "broadcast", "broadcast", "constant_operand", "product"),
)
ON_MAPS = (
    *["convolution"] * 9,
    *["pool", "concat"] * 3,
    *("deconvolution", "deconvolution", "resize", "resize", "pad", "global_pool", "excitation"),
    *("offset", "attention", "normalize", "blocks", "shuffle", "focus", "recurrent", "sequence"),
    *("channels_last", "choice", "uneven_convolution", "uneven_convolution", "pyramid"),
)
MOST_VALUES = 3000  # of a tensor that a further layer reads


class VariedBuilder(Builder):
    """Each step is a method that adds a layer or a block after the tensor `x`."""

    def __init__(self, seed):
        super().__init__(seed)
        self.opset = self.pick(*OPSETS)
        batch, channels = self.pick(1, 1, 1, 2), self.pick(1, 2, 3, 3, 4, 6, 8)
        self.shapes = {"x": (batch, channels, self.between(4, 13), self.between(4, 14))}
        if self.chance(0.25):
            self.shapes["x2"] = (batch, self.pick(channels, 5), *self.shapes["x"][2:])
        self.inputs = dict(self.shapes)
        self.jumpy = set()  # tensors that the slightest error may change entirely
        self.indices = set()

    def chance(self, share):
        return self.rng.random() < share

    def axis(self, x):
        return self.between(1, len(self.shapes[x]) - 1)

    def node(self, operator, operands, shape=None):
        shape = self._inferred(operator, operands) if shape is None else shape
        name = super().node(operator, operands, shape)
        if self.jumpy.intersection(operands):
            self.jumpy.add(name)
        return name

    def _inferred(self, operator, operands):
        node = onnx.parser.parse_node(f"y = {operator}({', '.join(operands)})")
        data = {n: numpy_helper.from_array(self.weights[n]) for n in operands if n in self.weights}
        types = {n: make_tensor_type_proto(t.data_type, t.dims) for n, t in data.items()}
        for name in self.shapes.keys() & operands:
            types[name] = make_tensor_type_proto(onnx.TensorProto.FLOAT, self.shapes[name])
        schema = onnx.defs.get_schema(node.op_type, self.opset)
        found = onnx.shape_inference.infer_node_outputs(schema, node, types, data)
        return [size.dim_value for size in found["y"].tensor_type.shape.dim]

    def moved(self, operator, x, since, fixed=(), **numbers):
        """An operator whose `numbers` were attributes, and became inputs in the opset `since`."""
        operands, attributes = [x], list(fixed)
        if self.opset >= since:
            operands += map(self.constant, numbers.values())
        else:
            attributes += (f"{key}={np.asarray(value).tolist()}" for key, value in numbers.items())
        return self.node(
            f"{operator}<{', '.join(attributes)}>" if attributes else operator, operands
        )

    def reshaped(self, x, *shape):
        return self.node("Reshape", [x, self.constant(shape)])

    def per_channel(self, x):
        shape = self.shapes[x]
        return self.rng.uniform(0.5, 1.5, (shape[1], *[1] * (len(shape) - 2)))

    def window(self, size, dilates):
        """Half of them are square, as chips like them."""
        count = self.pick(1, len(size))

        def draw(*choices):
            return np.resize([self.pick(*choices) for _ in range(count)], len(size))

        kernel, stride = draw(1, 1, 2, 3, 3, 3, 4, 5, 7, 9), draw(1, 1, 1, 1, 2, 2, 3, 4)
        dilation = draw(1, 1, 1, 2, 3) if dilates else draw(1)
        reach = (kernel - 1) * dilation + 1
        pads = self.pick(self.rng.integers(0, kernel, (2, len(size))), np.stack([kernel // 2] * 2))
        pads *= self.chance(0.75)
        if (size + pads.sum(0) < reach).any() or (kernel > size + 2).any():
            return self.window(size, dilates)
        text = f"kernel_shape={kernel.tolist()}, strides={stride.tolist()}"
        if (reach == kernel).all() and (stride <= kernel).all() and self.chance(0.15):
            text += f', auto_pad="SAME_{self.pick("UPPER", "LOWER")}"'
            return text, kernel.tolist(), -(-size // stride)
        text += f", pads={pads.ravel().tolist()}" + f", dilations={dilation.tolist()}" * dilates
        room = size + pads.sum(0) - reach
        # Opsets differ on a last window that starts in the padding.
        can_round_up = (-(-room // stride) * stride < size + pads[0]).all()
        if not dilates and self.opset >= 10 and can_round_up and self.chance(0.3):
            return f"{text}, ceil_mode=1", kernel.tolist(), -(-room // stride) + 1
        return text, kernel.tolist(), room // stride + 1

    def relu(self, x):
        return self.node("Relu", [x])

    def curve(self, x):
        known = [name for since, names in CURVES.items() if since <= self.opset for name in names]
        return self.node(self.pick(*known), [x], self.shapes[x])

    def positive_curve(self, x):
        positive = self.node("Add", [self.node("Sigmoid", [x]), self.constant(0.5)])
        operator = self.pick("Exp", "Log", "Sqrt", "Reciprocal", "Pow", "Div")
        operands = {"Pow": [positive, self.constant(1.5)], "Div": [x, positive]}
        return self.node(operator, operands.get(operator, [positive]))

    def clip(self, x):
        low, high = self.pick((0.0, 6.0), (0.0, 0.75), (-0.5, 0.5), (0.125, 1.0), (-1.0, -0.125))
        return self.moved("Clip", x, 11, min=low, max=high)

    def prelu(self, x):
        slopes = self.pick(self.per_channel(x) - 0.8, self.per_channel(x), np.array([0.25]))
        return self.node("PRelu", [x, self.constant(slopes)])

    def affine(self, x):
        numbers = self.constant(self.pick(self.per_channel(x), 0.5, -2.0))
        operator = self.pick("Add", "Sub", "Mul", "Div")
        return self.node(operator, [x, numbers][:: 1 if operator == "Div" else self.pick(1, -1)])

    def batch_norm(self, x):
        numbers = [self.constant(self.per_channel(x).ravel() - less) for less in (0, 1, 1, 0)]
        return self.node("BatchNormalization", [x, *numbers])

    def arithmetic(self, x):
        alike = [n for n, s in self.shapes.items() if s == self.shapes[x] and n not in self.indices]
        operator = self.pick("Add", "Add", "Add", "Sub", "Mul", "Max", "Min", "Sum", "Mean")
        count = self.between(1, 2) if operator in ("Max", "Sum", "Mean") else 1
        others = [self.pick(*[n for n in alike if n != x] or alike) for _ in range(count)]
        return self.node(operator, [x, *others])

    def twins(self, x):
        """The same layer twice over, as exporters leave it."""
        operator = self.pick("Relu", "Tanh")
        return self.node("Add", [self.node(operator, [x]), self.node(operator, [x])])

    def broadcast(self, x):
        """Operands that lack some axes, or some of the leading ones altogether."""
        first = self.moved("ReduceMax", x, 18, axes=sorted({self.axis(x), self.axis(x)}))
        second = self.pick(x, x, None) or self.moved("ReduceMean", x, 18, axes=[self.axis(x)])
        if self.shapes[first][0] == 1 and self.chance(0.3):
            first = self.reshaped(first, *self.shapes[first][1:])
        operator = self.pick("Add", "Mul", "Sub", *("Max", "Min", "Mean") * (self.opset > 7))
        return self.node(operator, [first, second][:: self.pick(1, -1)])

    def constant_operand(self, x):
        shape = [self.pick(size, size, 1) for size in self.shapes[x][self.axis(x) :]]
        if self.opset >= 9 and self.chance(0.2):
            condition = self.constant(0.0)
            self.weights[condition] = self.rng.random(shape) < self.pick(0, 0.5, 1)
            return self.node("Where", [condition, x, self.relu(x)])
        numbers = self.constant(self.rng.uniform(0.3, 1.5, shape) * self.rng.choice([1, -1], shape))
        operator = self.pick("Add", "Sub", "Mul", "Div", *("Max", "Min") * (self.opset > 7))
        return self.node(operator, [x, numbers][:: 1 if operator == "Div" else self.pick(1, -1)])

    def product(self, x):
        if self.chance(0.5):
            return self.node("MatMul", [self.normal(self.between(1, 6), self.shapes[x][-2]), x])
        matrix = self.reshaped(x, -1, self.shapes[x][-1])
        operands = [matrix, self.relu(matrix), self.normal(self.shapes[x][-1])]
        return self.node("Gemm<transA=1, alpha=0.25>", operands) if self.shapes[x][-1] < 50 else x

    def pyramid(self, x):
        """A concat of very different ranges, whose finest input is read again."""
        pooled = self.node("MaxPool<kernel_shape=[5,5], pads=[2,2,2,2]>", [x])
        self.node("Concat<axis=1>", [x, self.node("Mul", [pooled, self.constant(12.0)])])
        return self.convolution(x)

    def softmax(self, x):
        return self.node(f"{self.pick('', '', 'Log')}Softmax<axis={self.axis(x)}>", [x])

    def slice(self, x):
        axes = sorted({self.axis(x), self.axis(x)})
        starts = [self.between(0, self.shapes[x][axis] // 2) for axis in axes]
        ends = [self.pick(99, -1) if self.shapes[x][axis] > 2 else 99 for axis in axes]
        ends = [end if end < 0 else max(end, at + 1) for at, end in zip(starts, ends, strict=True)]
        steps = {"steps": [self.pick(1, 1, 2)] * len(axes)} if self.opset >= 10 else {}
        if steps and self.chance(0.1):
            starts, ends, steps = [-1] * len(axes), [-99] * len(axes), {"steps": [-1] * len(axes)}
        return self.moved("Slice", x, 10, starts=starts, ends=ends, axes=axes, **steps)

    def split(self, x):
        axis, shape = self.axis(x), self.shapes[x]
        if shape[axis] > 1:
            first = self.between(1, shape[axis] - 1)
            sizes, name = [first, shape[axis] - first], f"t{len(self.lines)}"
            ending = (
                f">({x}, {self.constant(sizes)})" if self.opset >= 13 else f", split={sizes}>({x})"
            )
            self.lines.append(f"{name}a, {name}b = Split<axis={axis}{ending}")
            self.read.add(x)
            for part, size in zip((f"{name}a", f"{name}b"), sizes, strict=True):
                self.shapes[part] = (*shape[:axis], size, *shape[axis + 1 :])
                self.jumpy |= {part} if x in self.jumpy else set()

    def gather(self, x):
        axis = self.axis(x)
        count = () if len(self.shapes[x]) > 2 and self.chance(0.3) else self.between(1, 5)
        indices = self.rng.integers(0, self.shapes[x][axis], count)
        return self.node(f"Gather<axis={axis}>", [x, self.constant(indices)])

    def transpose(self, x):
        order = [0, *(1 + self.rng.permutation(len(self.shapes[x]) - 1)).tolist()]
        return self.node(f"Transpose<perm={order}>", [x])

    def reshape(self, x):
        batch, channels, *rest = self.shapes[x]
        if len(rest) < 2:
            return self.moved("Unsqueeze", x, 13, axes=[self.between(2, len(rest) + 2)])
        return self.reshaped(x, *self.pick((0, 0, -1), (batch, -1), (batch, rest[0], channels, -1)))

    def expand(self, x):
        if self.opset >= 8:
            mean = self.moved("ReduceMean", x, 18, axes=[self.axis(x)])
            return self.node("Expand", [mean, self.constant(self.shapes[x])], self.shapes[x])
        return None

    def reduce(self, x):
        operator, rank = self.pick("Mean", "Mean", "Max", "Min", "Sum"), len(self.shapes[x])
        axes = self.pick([self.axis(x)], list(range(min(2, rank - 1), rank)))
        keeps = f"keepdims={self.pick(0, 1) if rank - len(axes) > 1 else 1}"
        since = 13 if operator == "Sum" else 18
        return self.moved(f"Reduce{operator}", x, since, [keeps], axes=axes)

    def layer_norm(self, x):
        if self.opset >= 17:
            axis = self.pick(-1, self.axis(x))
            numbers = [self.rng.uniform(low, 1, self.shapes[x][axis:]) for low in (0.5, -1)]
            return self.node(f"LayerNormalization<axis={axis}>", [x, *map(self.constant, numbers)])
        last = [len(self.shapes[x]) - 1]
        centred = self.node("Sub", [x, self.moved("ReduceMean", x, 18, axes=last)])
        squares = self.node("Pow", [centred, self.constant(2.0)])
        variance = self.moved("ReduceMean", squares, 18, axes=last)
        spread = self.node("Sqrt", [self.node("Add", [variance, self.constant(0.05)])])
        return self.node("Div", [centred, spread])

    def dense(self, x):
        flat, outputs = self.node("Flatten", [x]), self.between(2, 20)
        weights = self.weights[name := self.normal(outputs, self.shapes[flat][1])]
        if self.chance(0.5):
            return self.node("Gemm<transB=1>", [flat, name, self.normal(outputs)])
        self.weights[name] = weights.T.copy()
        return self.node("Gemm<alpha=0.5, beta=2.0>", [flat, name, self.normal(1, outputs)])

    def rows(self, x):
        terms, outputs = self.shapes[x][-1], self.between(2, 9)
        weights = self.rng.standard_normal((terms, outputs)) / np.sqrt(terms)
        product = self.node("MatMul", [x, self.constant(weights)])
        return self.node("Add", [product, self.normal(outputs)]) if self.chance(0.5) else product

    def uneven_convolution(self, x):
        """Many filters, of which some are dead or faint as after pruning."""
        outputs, side = self.between(17, 70), self.pick(1, 3)
        operands = [x, self.normal(outputs, self.shapes[x][1], side, side), self.normal(outputs)]
        self.weights[operands[1]][:2] *= self.pick(1, 0, 1e-6)
        return self.node(f"Conv<strides=[2,2], pads={[side // 2] * 4}>", operands)

    def deconvolution(self, x):
        channels = self.shapes[x][1]
        groups, outputs = self.pick(1, 1, channels), self.between(1, 3)
        count = self.pick(1, 2)
        kernel, stride = (np.resize(self.rng.integers(1, top, count), 2) for top in (5, 4))
        pads = self.rng.integers(0, (kernel + 1) // 2, (2, 2))
        text = f"group={groups}, strides={stride.tolist()}, pads={pads.ravel().tolist()}"
        text += f", output_padding={self.rng.integers(0, stride).tolist()}" * self.chance(0.3)
        text += ", dilations=[2, 1]" * self.chance(0.1)
        operands = [x, self.normal(channels, outputs, *kernel), self.normal(groups * outputs)]
        return self.node(f"ConvTranspose<{text}>", operands[: self.between(2, 3)])

    def pool(self, x):
        text, _, result = self.window(np.array(self.shapes[x][2:]), dilates=False)
        operator = self.pick("MaxPool<", f"AveragePool<count_include_pad={self.pick(0, 1)}, ")
        return self.node(f"{operator}{text}>", [x], (*self.shapes[x][:2], *result))

    def global_pool(self, x):
        return self.node(f"Global{self.pick('Average', 'Average', 'Max')}Pool", [x])

    def concat(self, x):
        kept = {name: self.shapes.pop(name) for name in self.indices}
        super().concat(x)
        self.shapes |= kept

    def resize(self, x):
        zoom = self.pick((2, 2), (2, 2), (4, 4), (3, 2), (1, 1), (1.5, 2.5))
        scales, mode = np.array([1.0, 1, *zoom]), f'mode="{self.pick("nearest", "linear")}"'
        shape = (scales * self.shapes[x]).astype(int)
        if self.opset < 10:
            text = f"Upsample<{mode}{f', scales={scales.tolist()}' * (self.opset < 9)}>"
            return self.node(text, [x, self.constant(scales)][: 1 + (self.opset == 9)], shape)
        if self.opset == 10:
            return self.node(f"Resize<{mode}>", [x, self.constant(scales)], shape)
        mapping = self.pick("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
        rounding = self.pick("floor", "floor", "round_prefer_floor", "round_prefer_ceil", "ceil")
        text = f'{mode}, coordinate_transformation_mode="{mapping}", nearest_mode="{rounding}"'
        nothing = self.constant(np.zeros(0)) if self.opset < 13 else ""
        if self.chance(0.5):
            return self.node(f"Resize<{text}>", [x, nothing, nothing, self.constant(shape)], shape)
        return self.node(f"Resize<{text}>", [x, nothing, self.constant(scales)], shape)

    def pad(self, x):
        mode = self.pick("constant", "constant", "reflect", "edge")
        most = np.minimum(np.array(self.shapes[x]) - (mode == "reflect"), 2)
        most[:2] = 0, self.pick(0, 0, 2) * (mode == "constant")
        numbers = {"pads": self.rng.integers(0, most + 1, (2, 4)).ravel()}
        numbers |= {"value": 0.5} if mode == "constant" and self.chance(0.2) else {}
        return self.moved("Pad", x, 11, [f'mode="{mode}"'], **numbers)

    def normalize(self, x):
        numbers = [self.constant(self.per_channel(x).ravel() - less) for less in (0, 1)]
        if self.chance(0.4):
            return self.node("InstanceNormalization<epsilon=0.05>", [x, *numbers])
        return self.node(self.pick("LRN<size=3, alpha=0.5>", "LpNormalization<axis=1>"), [x])

    def blocks(self, x):
        _, channels, height, width = self.shapes[x]
        if height % 2 == width % 2 == 0 and self.chance(0.7):
            return self.node("SpaceToDepth<blocksize=2>", [x])
        deep = self.node("Conv", [x, self.normal(4 * self.between(1, 3), channels, 1, 1)])
        mode = f', mode="{self.pick("DCR", "CRD")}"' * (self.opset >= 11)
        return self.node(f"DepthToSpace<blocksize=2{mode}>", [deep])

    def shuffle(self, x):
        batch, channels, *size = self.shapes[x]
        groups = next((count for count in (2, 3) if channels % count == 0), 1)
        parted = self.reshaped(x, batch, groups, -1, *size)
        return self.reshaped(self.node("Transpose<perm=[0,2,1,3,4]>", [parted]), *self.shapes[x])

    def focus(self, x):
        ends = [size // 2 * 2 for size in self.shapes[x][2:]]
        if self.opset >= 10 and min(ends):
            cut = {"ends": ends, "axes": [2, 3], "steps": [2, 2]}
            parts = [self.moved("Slice", x, 10, starts=at, **cut) for at in np.ndindex(2, 2)]
            self.node("Concat<axis=1>", parts)

    def sequence(self, x):
        return self.pick(self.convolution, self.pool)(self.reshaped(x, 0, 0, -1))

    def channels_last(self, x):
        last = self.node("Transpose<perm=[0,2,3,1]>", [x])
        step = self.pick(self.relu, self.softmax, self.affine, self.slice, self.rows, self.pad)
        return self.node("Transpose<perm=[0,3,1,2]>", [step(last)])

    def choice(self, x):
        """After a convolution, whose channels never tie."""
        scores = self.node("Conv", [x, self.normal(4, self.shapes[x][1], 1, 1), self.normal(4)])
        if self.chance(0.7):
            axis, keeps = self.pick(1, 1, 3), self.pick(0, 1)
            scores = self.node("Transpose<perm=[0,2,3,1]>", [scores]) if axis == 3 else scores
            self.indices.add(name := self.node(f"ArgMax<axis={axis}, keepdims={keeps}>", [scores]))
        else:
            name = self.node(self.pick("Hardmax<axis=1>", "Floor"), [scores])
        self.jumpy.add(name)

    def grow(self):
        usable = [
            name
            for name, shape in self.shapes.items()
            if np.prod(shape) <= MOST_VALUES and name not in self.indices
        ]
        x = self.pick(usable[-1], usable[-1], *usable[-3:], self.pick(*usable))
        getattr(self, self.pick(*ON_ANY_RANK, *ON_MAPS * (len(self.shapes[x]) == 4)))(x)


def write_network(folder, seed):
    """The file, and the names of its outputs that a small error may change entirely."""
    builder = VariedBuilder(seed)
    length = builder.between(2, 10)
    while len(builder.lines) < length:
        builder.grow()
    made = [name for name in builder.shapes if name not in builder.inputs]
    outputs = [name for name in made if name not in builder.read or builder.chance(0.08)]
    inputs = [f"float{list(shape)} {name}" for name, shape in builder.inputs.items()]
    graph = f"({', '.join(inputs)}) => ({', '.join(outputs)}) {{ {' '.join(builder.lines)} }}"
    return write_onnx(folder / "net.onnx", graph, builder.opset, builder.weights), builder.jumpy
