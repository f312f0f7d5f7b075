"""The rewrites, in the order in which they are tried."""

from collections.abc import Collection
from typing import NamedTuple

from engine.fitting import (
    activations,
    axes,
    convolutions,
    pools,
    products,
    reductions,
    resizing,
    selections,
)
from engine.fitting.sketching import Spelling


class Rewrite(NamedTuple):
    spell: Spelling
    operators: Collection[str]
    words: str  # what the layer becomes
    is_free: bool = False  # it adds no rounding, so even an assumed limit is reason enough


_CONVOLUTIONS = ("Conv", "ConvTranspose")
_MEANS = ("AveragePool", "GlobalAveragePool", "ReduceMean")
_MAXIMA = ("MaxPool", "GlobalMaxPool")
_PICKS = (*selections.MOVES, "Concat")
_CURVES = ("HardSigmoid", "HardSwish", "Swish", "Mish", "Gelu", "Tanh", "Sigmoid", "Selu", "Celu")

EXPANSION = Rewrite(convolutions.without_groups, _CONVOLUTIONS, "a layer without groups", True)
MIRRORING = Rewrite(
    convolutions.deconvolution_as_convolution, ["ConvTranspose"], "a convolution", True
)

REWRITES = (
    Rewrite(axes.transpose_as_reshape, ["Transpose"], "a reshape", True),
    Rewrite(axes.transpose_as_rotation, ["Transpose"], "another permutation", True),
    Rewrite(axes.slice_as_pool, ["Slice"], "a max pool of one cell", True),
    Rewrite(axes.gather_as_slice, ["Gather"], "a slice", True),
    Rewrite(axes.expand_as_concat, ["Expand"], "a concat of copies", True),
    Rewrite(axes.blocks_as_transpose, ["SpaceToDepth", "DepthToSpace"], "a transpose", True),
    Rewrite(selections.as_convolution, _PICKS, "a convolution of ones and zeros"),
    Rewrite(selections.as_deconvolution, _PICKS, "a deconvolution of ones and zeros"),
    Rewrite(axes.softmax_on_last_axis, ["Softmax"], "a softmax between transposes"),
    Rewrite(reductions.over_height, ["ReduceMax", "ReduceMin"], "a reduction of the height", True),
    Rewrite(reductions.argmax_with_kept_axis, ["ArgMax"], "an argmax and a reshape", True),
    Rewrite(
        axes.norm_over_width,
        ["LayerNormalization", "InstanceNormalization"],
        "a layer norm of the last axis",
    ),
    Rewrite(resizing.as_repeats, ["Resize"], "plain nearest-neighbour upsampling", True),
    Rewrite(resizing.as_deconvolution, ["Resize"], "a deconvolution"),
    Rewrite(pools.as_tiled_chain, _MAXIMA, "a chain of max pools", True),
    Rewrite(pools.as_overlapping_chain, _MAXIMA, "a chain of max pools", True),
    Rewrite(pools.as_tiled_chain, _MEANS, "a chain of average pools"),
    Rewrite(reductions.as_product, [*_MEANS, "ReduceSum"], "a matrix product"),
    Rewrite(pools.as_padded_chain, _MEANS, "a chain of average pools, and a scale"),
    Rewrite(pools.as_convolution, _MEANS, "a depthwise convolution"),
    Rewrite(reductions.as_convolution, ["ReduceMean", "ReduceSum"], "a convolution that sums"),
    Rewrite(convolutions.with_trimmed_kernel, ["Conv"], "a convolution with less padding", True),
    Rewrite(convolutions.with_wider_kernel, ["Conv"], "a kernel with zeros around it", True),
    Rewrite(products.convolution_as_dense, ["Conv"], "a dense layer", True),
    Rewrite(convolutions.over_blocks, ["Conv"], "a convolution over blocks of pixels"),
    Rewrite(convolutions.with_subsampling, ["Conv"], "a smaller stride, and subsampling"),
    Rewrite(convolutions.as_sum_of_kernels, ["Conv"], "a sum of smaller kernels"),
    MIRRORING,
    EXPANSION,
    Rewrite(convolutions.by_groups, _CONVOLUTIONS, "slices with fewer groups each"),
    Rewrite(convolutions.deconvolution_then_crop, ["ConvTranspose"], "a deconvolution and a crop"),
    Rewrite(products.gemm_as_plain_product, ["Gemm"], "a plain product and a sum"),
    Rewrite(products.dense_as_convolution, ["Gemm"], "a 1x1 convolution", True),
    Rewrite(products.rows_as_convolution, ["Reshape"], "a 1x1 convolution", True),
    Rewrite(
        products.scale_as_convolution,
        ["BatchNormalization", "Add", "Sub", "Mul", "Div"],
        "a depthwise 1x1 convolution",
        True,
    ),
    Rewrite(activations.clip, ["Clip"], "rectifiers and scales"),
    Rewrite(activations.leaky, ["LeakyRelu", "PRelu"], "other rectifiers and scales"),
    Rewrite(activations.curve, [*_CURVES, "Abs", "Neg"], "its formula in plainer layers"),
    Rewrite(
        activations.arithmetic, ["Sub", "Div", "Mean", "Min", "Max"], "other element-wise layers"
    ),
)
