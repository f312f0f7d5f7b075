"""What MediaPipe's models have and others seldom do: sparse weights, and its own deconvolution."""

import struct

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from engine.errors import InputError
from engine.importers import load
from tests.onnx_files import random_inputs
from tests.tflite_files import SAME, VALID, Graph, assert_matches_litert


def sparse_convolution(path, block, damage=0):
    """Weights of (6, 1, 1, 8) whose rows keep some of their blocks."""
    g = Graph()
    kept = g.rng.random((6, 8 // block)) < 0.5
    weights = g.weights(int(kept.sum()) * block)
    rows = schema.DimensionMetadataT(
        schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=schema.Int32VectorT([0, *kept.sum(1).cumsum().tolist()]),
        arrayIndicesType=schema.SparseIndexVector.Uint8Vector,
        arrayIndices=schema.Uint8VectorT((kept.nonzero()[1] + damage).tolist()),
    )
    *outer, inner = (schema.DimensionMetadataT(denseSize=size) for size in (6, 1, 1, block))
    levels = [*outer, rows] + [inner] * (block > 1)
    stored = g.stored.tensors[weights]
    stored.shape = [6, 1, 1, 8]
    stored.sparsity = schema.SparsityParametersT([*range(len(levels))], [3] * (block > 1), levels)
    operands = [g.input((1, 3, 5, 8)), g.op("DENSIFY", [weights], like=(stored.shape,))]
    y = g.op("CONV_2D", [*operands, g.weights(6)], "Conv2D", stride_h=1, stride_w=1)
    return g.save(path, y)


@pytest.mark.parametrize("block", [1, 2])
def test_sparse_weights_match_litert(block, tmp_path):
    assert_matches_litert(load(sparse_convolution(tmp_path / "net.tflite", block)))


def test_a_sparse_index_past_its_axis_is_refused(tmp_path):
    with pytest.raises(InputError, match="sparse indices do not fit"):
        load(sparse_convolution(tmp_path / "net.tflite", 1, damage=4))


@pytest.mark.parametrize(("padding", "shape"), [(SAME, (1, 8, 15, 2)), (VALID, (1, 9, 16, 2))])
def test_its_deconvolution_is_the_built_in_one(padding, shape, tmp_path):
    def save(is_custom):
        g = Graph()
        x, weights, bias = g.input((1, 4, 5, 3), name="x"), g.weights(2, 3, 4, 3), g.weights(2)
        like = shape, "float32", None, "y"
        if is_custom:
            options = struct.pack("<3i", padding + 1, 3, 2)
            y = g.op("Convolution2DTransposeBias", [x, weights, bias], custom=options, like=like)
        else:
            operands, window = [list(shape), weights, x, bias], {"stride_h": 2, "stride_w": 3}
            y = g.op(
                "TRANSPOSE_CONV", operands, "TransposeConv", padding=padding, like=like, **window
            )
        return g.save(tmp_path / f"{is_custom}.tflite", y)

    custom, built_in = load(save(True)), load(save(False))
    assert_matches_litert(built_in)
    inputs = random_inputs(custom)
    np.testing.assert_array_equal(custom.run(inputs)["y"], built_in.run(inputs)["y"])
    with pytest.raises(InputError, match="cannot give"):
        load(custom.path, shapes={"x": (1, 6, 5, 3)})
