"""Random TFLite networks in float."""

import math

from tests.tflite_files import SAME, VALID, Graph


def random_step(g, x, shape):
    """One more layer or block, and the (height, width, channels) after it."""
    height, width, channels = shape

    def pick(*options):
        return options[g.rng.integers(len(options))]

    kernel, stride = (pick(1, 2, 3), pick(1, 2, 3)), (pick(1, 1, 2), pick(1, 1, 2))
    padding = pick(SAME, VALID) if min(height, width) > 3 else SAME
    size = [
        math.ceil((n - (k - 1) * (padding == VALID)) / s)
        for n, k, s in zip((height, width), kernel, stride, strict=True)
    ]
    window = {"padding": padding, "stride_h": stride[0], "stride_w": stride[1]}
    fused = {"fused_activation_function": pick(0, 1, 2, 3)}
    match pick(
        "conv", "conv", "depthwise", "pool", "residual", "excite", "concat", "pad", "resize"
    ):
        case "conv":
            outputs = pick(2, 5, 7)
            y = g.conv(x, channels, outputs, kernel, stride, padding=padding, **fused)
            return y, (*size, outputs)
        case "depthwise":
            operands = [x, g.weights(1, *kernel, channels), g.weights(channels)]
            y = g.op("DEPTHWISE_CONV_2D", operands, "DepthwiseConv2D", **window, **fused)
            return y, (*size, channels)
        case "pool":
            window |= {"filter_height": kernel[0], "filter_width": kernel[1]}
            y = g.op(pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), [x], "Pool2D", **window)
            return y, (*size, channels)
        case "residual":
            return g.op("ADD", [x, g.conv(x, channels, channels)], "Add", **fused), shape
        case "excite":
            mean = g.op("MEAN", [x, [1, 2]], "Reducer")
            mixed = g.op(
                "FULLY_CONNECTED", [mean, g.weights(channels, channels), -1], "FullyConnected"
            )
            gate = g.op("RESHAPE", [g.op("LOGISTIC", [mixed]), [1, 1, 1, channels]])
            return g.op("MUL", [x, gate], "Mul"), shape
        case "concat":
            y = g.op("CONCATENATION", [g.conv(x, channels, 3), x], "Concatenation", axis=3)
            return y, (height, width, channels + 3)
        case "pad":
            return g.op("PAD", [x, [[0, 0], [1, 0], [1, 2], [0, 0]]]), (
                height + 1,
                width + 3,
                channels,
            )
    y = g.op("RESIZE_BILINEAR", [x, [height + 2, width + 5]], "ResizeBilinear")
    return y, (height + 2, width + 5, channels)


def write_network(folder, seed, length):
    g, shape = Graph(seed), (9, 14, 3)
    x = g.op("MUL", [g.input((1, *shape)), g.weights(3)], "Mul")
    x, shape = g.conv(x, 3, 4), (9, 14, 4)
    for _ in range(length):
        x, shape = random_step(g, x, shape)
    operands = [g.op("RESHAPE", [x, [1, -1]]), g.weights(6, math.prod(shape)), g.weights(6)]
    return g.save(folder / "net.tflite", g.op("FULLY_CONNECTED", operands, "FullyConnected"))
