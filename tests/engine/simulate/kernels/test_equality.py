"""Kernels against the specification, on this process's path. test_paths.py repeats it on others."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import FixedPoint, Linear, Logarithmic, PerChannel, Real
from engine.net.finish import FloatFinish, IntegerFinish, Rescale
from engine.simulate import kernels, specification
from engine.simulate.kernels import pointwise
from engine.simulate.kernels.base import Corner
from engine.simulate.kernels.copying import copy
from engine.simulate.kernels.formulas import formula_for
from engine.simulate.kernels.native import winograd
from engine.simulate.kernels.tape import Tape
from tests.random_layers import COMPUTING_KINDS, KINDS, NUMBERS, random_inputs, random_layer

NAMES = {"name": "layer", "kind": "layer", "sources": ()}


def channels_last(codes):
    return np.moveaxis(np.moveaxis(codes, 1, -1).copy(), -1, 1)


def assert_exact(layer, inputs, threads=1):
    result = kernels.prepare(layer)(inputs, threads)
    np.testing.assert_array_equal(result, specification.compute(layer, inputs), strict=True)
    return result


def fill(kernel, sources, target, *corner, **named):
    Tape([[kernel.calls(sources, target, Corner(*corner, **named))]])()


def tensor(shape, dtype="int8", zero_point=0, scale=1.0):
    coding = Real() if dtype == "float32" else Linear(scale, zero_point, dtype)
    return layers.Tensor("tensor", shape, coding)


@pytest.mark.parametrize("numbers", NUMBERS)
@pytest.mark.parametrize("kind", KINDS)
def test_random_layers(kind, numbers):
    seeds, compiled = range(30 if kind in COMPUTING_KINDS else 5), 0
    for seed in seeds:
        layer = random_layer(kind, numbers, seed)
        inputs = random_inputs(layer)
        if seed % 3:
            inputs = [channels_last(c) if seed % 3 == 1 else c[..., ::-1] for c in inputs]
        for codes in inputs:
            codes.flags.writeable = False
        result = assert_exact(layer, inputs)
        assert not any(np.shares_memory(result, codes) for codes in inputs)
        assert result.ndim > 4 or np.moveaxis(result, 1, -1).flags.c_contiguous
        compiled += hasattr(kernels.prepare(layer), "calls")
    # Falling back to the specification would pass all the above.
    assert kind not in COMPUTING_KINDS or compiled >= 0.8 * len(seeds)


@pytest.mark.parametrize("numbers", NUMBERS)
@pytest.mark.parametrize("kind", COMPUTING_KINDS)
def test_a_window_writes_its_part_and_nothing_else(kind, numbers):
    rng = np.random.default_rng(0)
    for seed in range(100, 112):
        layer = random_layer(kind, numbers, seed)
        kernel, inputs = kernels.prepare(layer), random_inputs(layer)
        if not hasattr(kernel, "calls"):
            continue
        whole = kernel.image(specification.compute(layer, inputs))
        rows, channels = (slice(*sorted(rng.choice(n + 1, 2, False))) for n in whole.shape[1::2])
        part = whole[:, rows, :, channels]
        expected = np.pad(part, 2, constant_values=77)
        memory = np.full(expected.shape, 77, expected.dtype)
        inside = (slice(2, -2),) * 4
        sources = [np.pad(kernel.image(codes).copy(), 2)[inside] for codes in inputs]
        fill(kernel, sources, memory[inside], rows.start, channels.start)
        np.testing.assert_array_equal(memory, expected)


def convolution(source, weights, output, groups=1, shift=12):
    lowest, highest = output.coding.code_range
    size = weights.shape[2]
    return layers.Convolution(
        **NAMES,
        inputs=(source,),
        output=output,
        window=layers.Window((size, size), pads=(size // 2,) * 4),
        groups=groups,
        weights=layers.Constant(weights, PerChannel(np.ones(len(weights)), weights.dtype.name)),
        bias=np.arange(len(weights)),
        finish=IntegerFinish(Rescale.of(1, shift), lowest, highest),
    )


def plain_convolution(size, inputs, outputs, groups=1):
    shape = (outputs, inputs // groups, 3, 3)
    weights = np.random.default_rng(0).integers(-128, 128, shape, np.int8)
    source, output = (tensor((1, n, size, size), zero_point=-7) for n in (inputs, outputs))
    return convolution(source, weights, output, groups, 11 if groups == 1 else 8)


def test_a_window_needs_only_the_rows_and_channels_that_it_reads():
    layer = plain_convolution(20, 40, 40, groups=40)
    kernel, inputs = kernels.prepare(layer), random_inputs(layer)
    expected = kernel.image(specification.compute(layer, inputs))[:, 8:13, :, 21:37]
    source, target = (
        kernel.image(inputs[0])[:, 7:14, :, 21:37].copy(),
        np.empty_like(expected, order="C"),
    )
    fill(kernel, [source], target, row=8, channel=21, source_row=7, source_channel=21)
    np.testing.assert_array_equal(target, expected)
    with pytest.raises(ValueError, match="outside"):
        fill(kernel, [source], target, row=8, channel=30)


@pytest.mark.parametrize("shape", [(61, 50, 20, 1), (6, 200, 100, 1), (70, 72, 72, 72)])
def test_many_bands_on_many_threads(shape):
    layer = plain_convolution(*shape)
    assert_exact(layer, random_inputs(layer), threads=3)


@pytest.mark.parametrize(
    ("rescale", "low"),
    [
        (Rescale.of(1, 0), -128),
        (Rescale.of(2**30 + 1, 31, 4), 3),
        (Rescale.of(2**30, 31, 4), -120),
        (Rescale.of(2**30 + 1, 1, 35), -120),
    ],
)
def test_tiles_that_finish_in_registers_for_any_number_of_pixels(rescale, low):
    weights = np.random.default_rng(0).integers(-2, 3, (64 + 32 + 5, 6, 1, 1), np.int8)
    for pixels in (*range(1, 15), 25, 37, 49, 257):
        source, output = (tensor((1, n, 1, pixels), zero_point=3) for n in (6, len(weights)))
        finish = IntegerFinish(rescale, low, 100)
        layer = replace(convolution(source, weights, output), finish=finish)
        result = assert_exact(layer, random_inputs(layer))
    assert len(np.unique(result)) > 20


@pytest.mark.parametrize("side", [3, 5])
@pytest.mark.parametrize(("stride", "dilation"), [(1, 1), (2, 1), (4, 1), (1, 2)])
def test_depthwise_windows_that_share_columns(side, stride, dilation):
    channels, size = 64 + 32 + 3, (19 - (side - 1) * dilation) // stride + 1
    weights = np.random.default_rng(0).integers(-128, 128, (channels, 1, side, side), np.int8)
    source, output = tensor((2, channels, 17, 17), "uint8", 99), tensor((2, channels, size, size))
    window = layers.Window((side,) * 2, (stride,) * 2, (dilation,) * 2, (2, 1, 1, 2))
    layer = replace(convolution(source, weights, output, channels, 9), window=window)
    assert len(np.unique(assert_exact(layer, random_inputs(layer)))) > 100


@pytest.mark.parametrize(("inputs", "groups"), [(16, 1), (80, 1), (128, 2)])
@pytest.mark.parametrize("zeros", [0.1, 0.3, 0.6, 1])
def test_float_sums_with_any_share_of_zeros(inputs, groups, zeros):
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((140, inputs // groups, 3, 3), np.float32)
    source, output = (tensor((1, n, 7, 9), "float32") for n in (inputs, len(weights)))
    layer = replace(
        convolution(source, weights, tensor(output.shape), groups),
        output=output,
        weights=layers.Constant(weights, Real()),
        bias=weights[:, 0, 0, 0] * (np.arange(len(weights)) % 2),
        finish=FloatFinish(),
    )
    image = rng.standard_normal(source.shape, np.float32)
    image[rng.random(image.shape) < zeros] = 0
    image[0, 3, 0, 0], image[0, 5, -1, -1], image[0, 7, 3, 3] = np.nan, np.inf, -0.0
    assert np.isfinite(assert_exact(layer, [image])).mean() > 0.8


@pytest.mark.parametrize("shape", [(6, 16, 5), (7, 33, 112), (23, 17, 64), (9, 1500, 3)])
def test_winograd_on_whole_outputs_and_on_odd_windows(shape):
    layer = plain_convolution(*shape)
    kernel, inputs = kernels.prepare(layer), random_inputs(layer)
    expected = kernel.image(assert_exact(layer, inputs))[:, 3:6, :, 1:]
    source, target = kernel.image(inputs[0])[:, 2:7].copy(), np.empty(expected.shape, np.int8)
    fill(kernel, [source], target, row=3, channel=1, source_row=2)
    np.testing.assert_array_equal(target, expected)
    (call,) = kernel.calls([source], target, Corner())
    assert (call.routine == winograd.slide_by_squares()) == ("vnni" not in kernels.path())


@pytest.mark.parametrize("inputs", [1827, 1828])
def test_the_largest_sums_within_and_past_the_reach_of_winograd(inputs):
    filters = np.array([-128, 127], np.int8).repeat(inputs * 9).reshape(2, inputs, 3, 3)
    image = np.full((1, inputs, 6, 6), 127, np.int8)
    source, output = tensor(image.shape, zero_point=-128), tensor((1, 2, 6, 6), "int16")
    result = assert_exact(convolution(source, filters, output, shift=15), [image])
    assert 16000 < np.abs(result).max() < 32767


@pytest.mark.parametrize("operation", ["subtract", "multiply"])
def test_large_layers_of_byte_codes_are_tables_of_every_pair(operation):
    left, right = (codes.reshape(1, 64, 32, 32) for codes in np.indices((256, 256), np.uint8))
    operands = tensor(left.shape, "int8", 9), tensor(right.shape, "uint8", 100)
    finish = IntegerFinish(Rescale.of(3, 1, 2 if operation == "subtract" else 7), -128, 120)
    fields = {"inputs": operands, "output": operands[0], "finish": finish}
    layer = layers.Elementwise(**NAMES, **fields, operation=operation)
    assert_exact(layer, [left.view(np.int8), right])
    by_pixel = replace(layer, inputs=(operands[0], tensor((1, 1, 32, 32), "uint8", 100)))
    assert_exact(by_pixel, [left.view(np.int8), right[:, :1]])


def sum_of_bytes(seed):
    """With LiteRT's three roundings, or in the manner of a chip that only shifts."""
    rng = np.random.default_rng(seed)
    dtypes = rng.choice(["int8", "uint8"], 3).tolist()
    *inputs, output = (
        tensor((1, 64, 32, 32), dtype, np.iinfo(dtype).min + int(rng.integers(256)))
        for dtype in dtypes
    )
    if seed % 3:
        alignment = Rescale.of(2**30, 11), Rescale.of(rng.integers(2**30, 2**31), 11, 2)
        rescale = Rescale.of(rng.integers(2**30, 2**31), 31, rng.integers(16, 21))
    else:
        alignment = tuple(Rescale.of(gain) for gain in rng.integers(1, 99, 2))
        rescale = Rescale.of(1, rng.integers(4, 8))
    lowest, highest = output.coding.code_range
    return layers.Elementwise(
        **NAMES,
        inputs=tuple(inputs),
        output=output,
        operation=str(rng.choice(["add", "subtract"])),
        alignment=alignment,
        finish=IntegerFinish(rescale, lowest + seed, highest - seed),
    )


def test_sums_of_bytes_by_formula_on_every_pair(monkeypatch):
    found = []
    monkeypatch.setattr(
        pointwise, "formula_for", lambda *given: found.append(formula_for(*given)) or found[-1]
    )
    pairs = np.indices((256, 256), np.uint8).reshape(2, 1, 64, 32, 32)
    for layer in map(sum_of_bytes, range(24)):
        inputs = [codes.view(t.coding.dtype) for codes, t in zip(pairs, layer.inputs, strict=True)]
        assert_exact(layer, inputs)
    assert kernels.path() == "portable" or sum(map(bool, found)) >= 20


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
@pytest.mark.parametrize(("planes", "pixels"), [(2, 37), (3, 37), (19, 70), (70, 19)])
def test_planes_become_pixels(dtype, planes, pixels):
    source = np.random.default_rng(0).integers(0, 99, (2, planes, pixels)).astype(dtype).mT
    memory = np.zeros((2, pixels + 1, planes), dtype)
    Tape([[copy(memory[:, :-1], source)]])()
    np.testing.assert_array_equal(memory, np.pad(source, [(0, 0), (0, 1), (0, 0)]))


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
def test_copies_between_any_layouts(dtype):
    rng = np.random.default_rng(0)

    def laid_out(shape):
        """An array with random strides, and the memory around it."""
        order, steps = rng.permutation(len(shape)), rng.choice([1, 1, 1, 1, 2, -1], len(shape))
        memory = rng.integers(0, 100, np.multiply(shape, abs(steps))[order]).astype(dtype)
        return memory, lambda m: m.transpose(np.argsort(order))[
            *(slice(None, None, s) for s in steps)
        ]

    for rank in [1, 2, 2, 2, 3, 3, 4, 6] * 8:
        shape = rng.choice([1, 3, 5, 16, 37] if rank < 4 else [2, 3, 4], rank)
        (given, source_in), (memory, target_in) = laid_out(shape), laid_out(shape)
        expected = memory.copy()
        target_in(expected)[...] = source_in(given)
        Tape([[copy(target_in(memory), source_in(given))]])()
        np.testing.assert_array_equal(memory, expected)


def test_one_kernel_serves_several_threads_at_once():
    layer = plain_convolution(40, 32, 32)
    kernel, inputs = kernels.prepare(layer), [random_inputs(layer, seed) for seed in range(24)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda codes: kernel(codes, 2), inputs))
    np.testing.assert_array_equal(together, [kernel(codes, 1) for codes in inputs])


@pytest.mark.parametrize(
    ("codes", "weights", "terms", "shift"),
    [
        ("uint8", "int8", 65_000, 17),  # just within 32 bits
        ("int8", "int8", 70_000, 17),  # just past them
        ("int16", "int8", 3000, 20),
        ("uint16", "int16", 3000, 28),
    ],
)
def test_the_largest_sums(codes, weights, terms, shift):
    code_ends, weight_ends = ((np.iinfo(t).min, np.iinfo(t).max) for t in (codes, weights))
    filters = np.array(weight_ends, weights).repeat(terms).reshape(2, terms, 1, 1)
    image = np.broadcast_to(np.resize(np.array(code_ends, codes), 8), (1, terms, 1, 8))
    for zero_point in code_ends:
        source, output = tensor(image.shape, codes, zero_point), tensor((1, 2, 1, 8), "int16")
        result = assert_exact(convolution(source, filters, output, shift=shift), [image])
        assert 1000 < np.abs(result).max() < 32767


@pytest.mark.parametrize("multiplier", [0, 1, 3, 2**30, 2**31 - 1])
@pytest.mark.parametrize("up", [0, 1, 2, 30, 31, 32, 33, 40])
def test_every_tie_of_a_rescale(multiplier, up):
    codes = np.arange(-(2**15), 2**15, 5).astype(np.int16).reshape(1, -1, 1)
    source = tensor(codes.shape, "int16")
    for away in (0, 1, 3, 22, max(33 - up, 2)):
        for negative in (None, Rescale.of(-multiplier, up, away)):
            finish = IntegerFinish(Rescale.of(multiplier, up, away), -32768, 32767, negative)
            layer = layers.Recode(**NAMES, inputs=(source,), output=source, finish=finish)
            assert_exact(layer, [codes])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "float32"])
def test_quantizing_ties_and_values_that_are_not_finite(dtype):
    ties = np.arange(-600, 600, dtype=np.float32) / 8
    odd = np.array([np.nan, np.inf, -np.inf, 3e38, -3e38, 1e-45, -0.0], np.float32)
    values = np.concatenate([ties, np.nextafter(ties, 0), odd])[None]
    source, output = tensor(values.shape, "float32"), tensor(values.shape, dtype, 5, 0.25)
    layer = layers.Recode(**NAMES, inputs=(source,), output=output, finish=FloatFinish())
    assert_exact(layer, [values])


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("magnitude", [1e-40, 1e-6, 0.7, 1, 255, 3e38])
def test_both_sides_of_every_logarithmic_threshold(bits, magnitude):
    coding = Logarithmic.holding(magnitude, bits)
    odd = np.array([np.nan, np.inf, 3.4e38, 1e-45, 0, 2**19, 1 / 4096], np.float32)
    edges = np.concatenate([coding.thresholds, coding.levels, odd])
    values = np.concatenate([edges, np.nextafter(edges, 0), -edges, -np.nextafter(edges, 0)])[None]
    real = tensor(values.shape, "float32")
    for output in (replace(real, coding=each) for each in (coding, FixedPoint())):
        layer = layers.Recode(**NAMES, inputs=(real,), output=output, finish=FloatFinish())
        assert hasattr(kernels.prepare(layer), "calls")
        codes = assert_exact(layer, [values])
        assert_exact(replace(layer, inputs=(output,), output=real), [codes])
        assert_exact(replace(layer, finish=FloatFinish(low=0.0)), [values])


class _Doubled(Linear, frozen=True):
    def decode(self, codes):
        return 2 * super().decode(codes)


class _Negated(FloatFinish, frozen=True):
    def apply(self, sums, coding):
        return coding.encode(-sums)


def test_unknown_codings_and_finishes_go_to_the_specification():
    source = tensor((1, 3, 4, 4))
    layer = layers.Recode(**NAMES, inputs=(source,), output=source, finish=FloatFinish())
    codes = random_inputs(layer)
    assert_exact(replace(layer, finish=_Negated()), codes)
    assert_exact(replace(layer, inputs=(replace(source, coding=_Doubled(1.0)),)), codes)


def test_inputs_of_another_shape_or_type_are_refused():
    layer = plain_convolution(5, 4, 4)
    (codes,) = random_inputs(layer)
    for wrong in (codes[:, :3], codes.astype(np.uint8)):
        with pytest.raises(ValueError, match="takes"):
            kernels.prepare(layer)([wrong], 1)
