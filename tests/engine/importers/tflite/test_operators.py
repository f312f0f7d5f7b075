"""Each operator against LiteRT, after a convolution has turned its input channels first."""

import numpy as np
import pytest

from engine.importers import load
from engine.rewrites import rewrite
from tests.tflite_files import (
    RELU,
    RELU6,
    RELU_N1_TO_1,
    SAME,
    VALID,
    Graph,
    assert_matches_litert,
)

H, W, C = 6, 10, 4
BOOL, INT32, INT64 = (((), dtype) for dtype in ("bool", "int32", "int64"))


def positive(g, x):
    return g.op("ADD", [g.op("ABS", [x]), np.float32(0.5)], "Add")


def unary(g, x):
    anywhere = "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC NEG RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 ROUND SIGN SIN SQUARE TANH LOG_SOFTMAX"  # noqa: E501
    return [
        *(g.op(kind, [x]) for kind in anywhere.split()),
        *(g.op(kind, [positive(g, x)]) for kind in ("LOG", "SQRT", "RSQRT")),
        g.op("LEAKY_RELU", [x], "LeakyRelu", alpha=0.3),
        g.op("GELU", [x], "Gelu", approximate=True),
        g.op("GELU", [x], "Gelu", approximate=False),
        g.op("SOFTMAX", [x], "Softmax", beta=0.7),
        g.op("L2_NORMALIZATION", [x], "L2Norm"),
        g.op("CAST", [x], like=INT32),
        g.op("ADD", [x, g.op("ZEROS_LIKE", [x])], "Add"),
    ]


def binary(g, x):
    other = g.input((1, H, W, C))
    operands = [other, g.input((W, 1)), g.weights(C), g.weights(H, 1, C), g.weights()]
    return [
        *(g.op("SUB", [y, x], "Sub", fused_activation_function=RELU_N1_TO_1) for y in operands),
        *(g.op(kind, [x, other]) for kind in ("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "ADD_N")),
        *(g.op(kind, [x, positive(g, other)]) for kind in ("FLOOR_DIV", "FLOOR_MOD")),
        g.op("MUL", [x, g.weights(3, 1, 1, 1, C)], "Mul", fused_activation_function=RELU6),
        g.op("DIV", [x, positive(g, other)], "Div"),
        g.op("POW", [positive(g, x), other]),
        g.op("PRELU", [x, g.weights(1, 1, C)]),
    ]


def logic(g, x):
    kinds = ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
    rounded = g.op("ROUND", [x])
    masks = [g.op(kind, [rounded, np.float32([0, 1, -1, 2])], like=BOOL) for kind in kinds]
    whole = g.op("CAST", [x], like=INT32)
    return [
        *masks,
        *(g.op(kind, masks[1:3], like=BOOL) for kind in ("LOGICAL_AND", "LOGICAL_OR")),
        *(g.op(k, [masks[1], [1]], "Reducer", like=BOOL) for k in ("REDUCE_ALL", "REDUCE_ANY")),
        *(g.op(kind, [whole, [2, -3, 3, -2]], like=INT32) for kind in ("FLOOR_DIV", "FLOOR_MOD")),
        g.op("LOGICAL_NOT", masks[:1], like=BOOL),
        g.op("SELECT", [masks[2], x, rounded]),
        g.op("SELECT_V2", [masks[2], x, g.weights(W, 1)]),
        g.op("ONE_HOT", [whole, np.int32(3), np.float32(2), np.float32(-1)], "OneHot", axis=2),
    ]


def windows(g, x):
    pools = [
        g.op(kind, [x], "Pool2D", padding=padding, stride_h=2, stride_w=3, **size)
        for kind in ("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D")
        for padding in (SAME, VALID)
        for size in [{"filter_height": 3, "filter_width": 4}]
    ]
    depthwise = [x, g.weights(1, 3, 2, 2 * C), g.weights(2 * C)]
    volume = g.op("RESHAPE", [x, [1, 2, 3, W, C]])
    lrn = {"radius": 1, "bias": 2.0, "alpha": 0.3, "beta": 0.6}
    return [
        *pools,
        g.conv(x, C, 5, (2, 3), (2, 1), dilation_w_factor=2, fused_activation_function=RELU),
        g.conv(x, C // 2, 6, padding=VALID),
        g.op("DEPTHWISE_CONV_2D", depthwise, "DepthwiseConv2D", stride_h=1, stride_w=2),
        g.op(
            "CONV_3D",
            [volume, g.weights(2, 1, 3, C, 5)],
            "Conv3D",
            stride_d=1,
            stride_h=2,
            stride_w=3,
        ),
        g.op("LOCAL_RESPONSE_NORMALIZATION", [x], "LocalResponseNormalization", **lrn),
        g.op("DEPTH_TO_SPACE", [g.conv(x, C, 12)], "DepthToSpace", block_size=2),
        g.op("SPACE_TO_DEPTH", [x], "SpaceToDepth", block_size=2),
    ]


def deconvolutions(g, x):
    cases = [(SAME, 3, 12, 30), (SAME, 4, 11, 28), (SAME, 1, 12, 30), (VALID, 3, 14, 30)]
    return [
        g.op(
            "TRANSPOSE_CONV",
            [[1, height, width, 5], g.weights(5, kernel, kernel, C), x, g.weights(5)],
            "TransposeConv",
            padding=padding,
            stride_h=2,
            stride_w=3,
        )
        for padding, kernel, height, width in cases
    ]


def resizes(g, x):
    kinds = {
        "RESIZE_BILINEAR": "ResizeBilinear",
        "RESIZE_NEAREST_NEIGHBOR": "ResizeNearestNeighbor",
    }
    return [
        g.op(kind, [x, size], table, **flags)
        for kind, table in kinds.items()
        for flags in ({}, {"align_corners": True}, {"half_pixel_centers": True})
        for size in ([12, 20], [3, 5], [11, 7], [9, 19])
    ]


def reductions(g, x):
    kinds = ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD")
    return [
        *(g.op(kind, [x, [1, 2]], "Reducer") for kind in kinds),
        *(
            g.op("MEAN", [x, axes], "Reducer", keep_dims=keep)
            for axes in ([1], [-1], [0, 2])
            for keep in (False, True)
        ),
        g.op("ARG_MAX", [x, [3]], "ArgMax", like=INT64, output_type=4),
        g.op("ARG_MIN", [x, [1]], "ArgMin", like=INT32, output_type=2),
        *g.op("TOPK_V2", [x, np.int32(2)], like=[(), INT32]),
        g.op("CUMSUM", [x, np.int32(2)], "Cumsum", exclusive=True, reverse=True),
    ]


def shapes(g, x):
    pooled = g.op("MEAN", [x, [1]], "Reducer", keep_dims=True)
    spread = g.op("SPACE_TO_BATCH_ND", [x, [2, 3], [[1, 1], [0, 2]]])
    size = g.op("SHAPE", [x], "Shape", like=((4,), "int32"), out_type=2)
    steps = g.op("RANGE", [np.float32(1), np.float32(7.5), np.float32(2)])
    return [
        *(
            g.op("RESHAPE", [x, shape])
            for shape in ([1, -1], [1, H * W, C], [1, 5, 12, C], [8, 30])
        ),
        *(g.op("TRANSPOSE", [x, order]) for order in ([0, 3, 1, 2], [2, 0, 3, 1], [0, 1, 2, 3])),
        *(g.op("EXPAND_DIMS", [x, np.int32(axis)]) for axis in (0, 2, -1)),
        g.op("RESHAPE", [x], "Reshape", new_shape=[C, -1]),
        g.op("SQUEEZE", [pooled], "Squeeze", squeeze_dims=[1]),
        g.op("SQUEEZE", [pooled], "Squeeze"),
        g.op("TILE", [x, [1, 2, 1, 3]]),
        g.op("BROADCAST_TO", [pooled, [2, 3, W, C]]),
        g.op("BATCH_TO_SPACE_ND", [spread, [2, 3], [[0, 1], [2, 1]]]),
        g.op("ADD", [x, g.op("FILL", [size, np.float32(2)])], "Add"),
        g.op("BROADCAST_TO", [x, g.op("BROADCAST_ARGS", [size, [2, 1, 1, 1]], like=INT32)]),
        g.op("MUL", [x, steps], "Mul"),
    ]


def pieces(g, x):
    other, edges = g.input((1, H, W, C)), [[0, 0], [1, 2], [3, 0], [0, 1]]
    backwards = [x, [0, 4, -1, 0], [1, 0, 0, 3], [1, -2, -3, 2]]
    return [
        *(g.op("CONCATENATION", [x, other, x], "Concatenation", axis=a) for a in (1, -1)),
        *g.op("SPLIT", [np.int32(2), x], "Split", count=2, num_splits=2),
        *g.op("SPLIT_V", [x, [1, -1], np.int32(3)], "SplitV", count=2, num_splits=2),
        *g.op("UNPACK", [x], "Unpack", count=C, num=C, axis=-1),
        *(g.op("MIRROR_PAD", [x, edges], "MirrorPad", mode=mode) for mode in (0, 1)),
        g.op("PACK", [x, other], "Pack", values_count=2, axis=2),
        g.op("PAD", [x, edges]),
        g.op("PADV2", [x, edges, np.float32(-2)]),
        g.op("SLICE", [x, [0, 1, 2, 1], [1, -1, 5, 2]]),
        g.op("STRIDED_SLICE", backwards, "StridedSlice", end_mask=4),
        g.op("STRIDED_SLICE", [*backwards[:3], [1] * 4], "StridedSlice", shrink_axis_mask=6),
        g.op(
            "STRIDED_SLICE",
            [x, [0, 0, 1], [0, 0, 3], [1] * 3],
            "StridedSlice",
            ellipsis_mask=1,
            new_axis_mask=2,
        ),
        g.op("REVERSE_V2", [x, [2]]),
        g.op("GATHER", [x, [3, 0, 0]], "Gather", axis=3),
        g.op("GATHER", [x, [[3, 0], [1, 5]]], "Gather", axis=1),
        g.op("GATHER", [x, [[3, 0]]], "Gather", axis=1, batch_dims=1),
        g.op(
            "GATHER",
            [x, np.arange(H * 2, dtype=np.int32).reshape(1, H, 2) % W],
            "Gather",
            axis=2,
            batch_dims=2,
        ),
        g.op("SCATTER_ND", [[[[2], [0], [2], [5], [1], [0]]], x, [7, W, C]]),
        g.op("REVERSE_SEQUENCE", [x, [1, 6, 3, 4]], "ReverseSequence", seq_dim=1, batch_dim=3),
        g.op("GATHER_ND", [x, [[0, 2], [0, 5]]]),
        g.op("DYNAMIC_UPDATE_SLICE", [x, g.input((1, 2, W, C)), [0, 3, 0, 0]]),
    ]


def products(g, x):
    def dense(weights, bias, **options):
        return g.op("FULLY_CONNECTED", [x, weights, bias], "FullyConnected", **options)

    return [
        dense(g.weights(7, H * W * C), g.weights(7), fused_activation_function=RELU),
        dense(g.weights(7, C), -1),
        dense(g.weights(7, C), g.weights(7), keep_num_dims=True, fused_activation_function=RELU6),
        dense(g.input((3, W * C)), g.weights(3)),
        g.op("BATCH_MATMUL", [x, x], "BatchMatMul", adj_y=True),
        g.op("BATCH_MATMUL", [x, g.weights(W, 3)], "BatchMatMul", adj_x=True),
    ]


GROUPS = [
    unary,
    binary,
    logic,
    windows,
    deconvolutions,
    resizes,
    reductions,
    shapes,
    pieces,
    products,
]


@pytest.mark.parametrize("group", GROUPS)
def test_operators_match_litert_before_and_after_the_rewrites(group, tmp_path):
    g = Graph()
    outputs = group(g, g.conv(g.input((1, H, W, 3)), 3, C))
    model = load(g.save(tmp_path / "net.tflite", *outputs))
    assert_matches_litert(model)
    assert_matches_litert(rewrite(model))


def test_a_dilation_spelled_in_three_operators_is_one_convolution(tmp_path):
    g = Graph()
    spread = g.op("SPACE_TO_BATCH_ND", [g.input((1, 7, 10, 3)), [2, 3], [[2, 3], [3, 5]]])
    filtered = g.conv(spread, 3, 5, padding=VALID)
    y = g.op("BATCH_TO_SPACE_ND", [filtered, [2, 3], [[0, 1], [0, 2]]])
    model = load(g.save(tmp_path / "net.tflite", y))
    assert [node.op_type for node in model.graph] == ["Transpose", "Conv", "Transpose"]
    assert_matches_litert(model)
