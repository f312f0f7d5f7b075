"""Each rewrite against ONNX Runtime on the original file, with H, W and C all different."""

import logging
import re

import numpy as np
import pytest

import engine
from engine.fitting import fit
from engine.fitting.catalogue import REWRITES
from engine.fitting.checker import examine
from engine.graph.affine import affine_of
from engine.graph.ancestry import sources_of
from engine.graph.stated import Stated
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.rewrites import rewrite
from engine.simulate.functional import Simulator
from engine.targets.partition import partition
from engine.targets.target import find_target
from tests.onnx_files import random_array, random_inputs, run_original, write_onnx
from tests.quantized import network_of, noise, sqnr

NNIE, TIDL, NVDLA = "hi3559a", "tda4vm", "nvdla-small"


def load(tmp_path, body, shape=(1, 6, 12, 20), opset=20):
    """`w_4_6_3_3` is a random constant of that shape, and `i_2_n1` the integers 2 and -1."""
    weights = {}
    for seed, name in enumerate(dict.fromkeys(re.findall(r"\b[wifs](?:_n?\d+)+\b", body))):
        numbers = [int(part.replace("n", "-")) for part in name.split("_")[1:]]
        weights[name] = {
            "w": lambda n=numbers, seed=seed: random_array(*n, seed=seed + 1),
            "i": lambda n=numbers: np.array(n, np.int64),
            "f": lambda n=numbers: np.array(n, np.float32),
            "s": lambda n=numbers: np.float32(n[0]),
        }[name[0]]()
    graph = f"(float{list(shape)} x) => (y) {{ {body} }}"
    return engine.load(write_onnx(tmp_path / "net.onnx", graph, opset, weights))


def target_of(tmp_path, name):
    """`int8 -dense +exp` is that target with one layer fewer and one more."""
    base, *changes = name.split()
    if not changes:
        return find_target(*base.split("/"))
    entries = {"-": "false", "+": '{ evidence = "assumed" }'}
    lines = [f'extends = "{base}"', "[layers]", *(f"{c[1:]} = {entries[c[0]]}" for c in changes)]
    (tmp_path / "chip.toml").write_text("\n".join(lines), encoding="utf-8")
    return find_target(tmp_path / "chip.toml")


def fitted(model, target, apart=()):
    return fit(rewrite(model, apart), target, apart).model


def case(target, words, body, shape=(1, 6, 12, 20)):
    return pytest.param(target, words, body, shape, id=f"{target} {body[-60:]}")


def resize(scales, **attributes):
    listed = ", ".join(f'{name}="{value}"' for name, value in attributes.items())
    listed = listed.replace("mapping", "coordinate_transformation_mode")
    return f"y = Resize<{listed}>(x, , f_1_1_{scales})"


FOCUS = " ".join(
    f"r{n} = Slice(x, i_{n % 2}, i_99, i_2, i_2) p{n} = Slice(r{n}, i_{n // 2}, i_99, i_3, i_2)"
    for n in range(4)
)
FOCUS += " y = Concat<axis=1>(p0, p1, p2, p3)"
SHUFFLE = """a = Reshape(x, i_2_2_3_12_20) b = Transpose<perm=[0,2,1,3,4]>(a)
    y = Reshape(b, i_2_6_12_20)"""
PICKED = "convolution of ones and zeros"
PLAIN = "int8 -curve"
LARGE = (1, 3, 36, 48)

CASES = [
    *(case(chip, PICKED, FOCUS) for chip in (NNIE, TIDL, NVDLA)),
    case(NNIE, PICKED, SHUFFLE, (2, 6, 12, 20)),
    case(NVDLA, PICKED, "y = SpaceToDepth<blocksize=4>(x)"),
    case(NVDLA, PICKED, "y = Slice(x, i_1_2, i_99_99, i_2_3, i_2_4)"),
    case(NNIE, PICKED, "y = Gather<axis=1>(x, i_5_0_n2_0)"),
    case(TIDL, PICKED, "y = Pad(x, i_0_1_0_0_0_2_0_0)"),
    case(NNIE, "deconvolution of ones", "y = DepthToSpace<blocksize=2>(x)", (1, 12, 5, 7)),
    case(NNIE, "deconvolution of", 'y = DepthToSpace<blocksize=3,mode="CRD">(x)', (2, 18, 5, 7)),
    case("int8 -space_to_depth", "transpose", "y = SpaceToDepth<blocksize=2>(x)"),
    case("int8 -depth_to_space", "transpose", "y = DepthToSpace<blocksize=2>(x)", (1, 8, 3, 5)),
    case(TIDL, "one cell", "y = Slice(x, i_1_3, i_11_99, i_2_n1, i_2_2)"),
    case(NNIE, "slice", "y = Gather<axis=2>(x, i_3_4)"),
    case(NNIE, "copies", "y = Expand(x, i_1_6_3_20)", (1, 6, 1, 20)),
    case(NNIE, "reshape", "y = Transpose<perm=[0,2,1,3]>(x)", (1, 6, 1, 20)),
    case(NNIE, "permutation", "y = Transpose<perm=[0,2,1]>(x)", (2, 6, 20)),
    case(NNIE, "permutation", "y = Transpose<perm=[0,3,1,2]>(x)"),
    case(TIDL, "softmax", "y = Softmax<axis=1>(x)"),
    case(TIDL, "height", "y = ReduceMax<keepdims=0>(x, i_1)"),
    case(TIDL, "height", "y = ReduceMin(x, i_n1_2)"),
    case(TIDL, "argmax", "y = ArgMax<axis=1,keepdims=0>(x)"),
    case(TIDL, "argmax", "y = ArgMax<axis=-1,keepdims=0,select_last_index=1>(x)"),
    case("ethos-u55", "argmax", "y = ArgMax<axis=2,keepdims=0>(x)", (2, 6, 20)),
    case("int8", "matrix product", "y = ReduceSum(x, i_2_3)", (2, 6, 12, 20)),
    case("int8", "matrix product", "y = ReduceMean<keepdims=0>(x, i_1)", (2, 7, 5)),
    case("int8", "matrix product", "y = ReduceSum(x, i_0)", (3, 7)),
    case(NVDLA, "that sums", "y = ReduceMean(x, i_1)"),
    case(NVDLA, "that sums", "y = ReduceSum(x, i_n1)"),
    case("int8", "that sums", "y = ReduceSum<keepdims=0>(x, i_1_3)"),
    case(TIDL, "plain product", "y = Gemm<transA=1,alpha=2.0,beta=3.0>(x, w_7_5, w_5)", (7, 3)),
    case(TIDL, "plain product", "y = Gemm<transB=1,beta=0.5>(x, x, x)", (4, 4)),
    case("int8", "plain product", "y = Gemm<transA=1,transB=1>(w_7_5, x)", (3, 7)),
    case(TIDL, "layer norm", "y = LayerNormalization<axis=2>(x, w_12_20, w_20)"),
    case("int8", "layer norm", "y = InstanceNormalization<epsilon=0.1>(x, w_6, f_1_2_3_4_5_6)"),
    case(NNIE, "nearest", resize("4_4", mode="nearest")),
    case(TIDL, "nearest", resize("2_2", mode="nearest")),
    case(NVDLA, "nearest", resize("1_1", mode="linear")),
    case(NNIE, "deconvolution", resize("3_2", mapping="asymmetric", nearest_mode="floor")),
    case(NVDLA, "deconvolution", resize("2_2", mode="nearest")),
    case(NNIE, "deconvolution", resize("2_2", mode="linear")),
    case(NNIE, "deconvolution", resize("3_4", mode="linear", mapping="pytorch_half_pixel")),
    case(NNIE, "deconvolution", resize("1_2", mode="linear", mapping="asymmetric")),
    case(NVDLA, "max pools", "y = MaxPool<kernel_shape=[13,13],pads=[6,6,6,6]>(x)"),
    case(TIDL, "max pools", "y = MaxPool<kernel_shape=[9,9],pads=[4,4,4,4]>(x)"),
    case(NVDLA, "max pools", "y = MaxPool<kernel_shape=[10,3],strides=[3,2],pads=[2,0,1,1]>(x)"),
    case(NVDLA, "max pools", "y = MaxPool<kernel_shape=[9,9],strides=[2,2],ceil_mode=1>(x)"),
    case(TIDL, "max pools", "y = MaxPool<kernel_shape=[4,4],strides=[4,4]>(x)"),
    case(NVDLA, "max pools", "y = GlobalMaxPool(x)"),
    case(NVDLA, "max pools", "y = GlobalMaxPool(x)", (1, 3, 11, 13)),
    case(NVDLA, "average pools", "y = AveragePool<kernel_shape=[12,16],strides=[6,8]>(x)", LARGE),
    case(TIDL, "average pools", "y = GlobalAveragePool(x)", LARGE),
    case(NVDLA, "average pools", "y = ReduceMean<keepdims=0>(x, i_2_3)"),
    case(NVDLA, "and a scale", "y = GlobalAveragePool(x)", (1, 3, 11, 13)),
    case(TIDL, "matrix product", "y = GlobalAveragePool(x)", (1, 3, 33, 37)),
    case(
        NVDLA,
        "depthwise",
        "y = AveragePool<kernel_shape=[9,3],pads=[4,1,4,1],count_include_pad=1>(x)",
    ),
    case(TIDL, "zeros around", "y = Conv<group=6,pads=[1,1,2,2]>(x, w_6_1_4_4, w_6)"),
    case(TIDL, "zeros around", "y = Conv<group=6,strides=[2,2],dilations=[2,2]>(x, w_6_1_2_5)"),
    case("am62a", "less padding", "y = Conv<pads=[1,3,1,3]>(x, w_4_6_3_7)", (1, 6, 5, 2)),
    case(NVDLA, "dense", "y = Conv(x, w_4_3_36_48, w_4)", LARGE),
    case(TIDL, "blocks of pixels", "y = Conv<strides=[4,4]>(x, w_5_6_4_4, w_5)"),
    case(NVDLA, "blocks of pixels", "y = Conv<strides=[12,12]>(x, w_5_3_12_12)", LARGE),
    case(TIDL, "subsampling", "y = Conv<strides=[4,4],pads=[3,3,3,3]>(x, w_5_6_7_7, w_5)"),
    case(TIDL, "subsampling", "y = Conv<strides=[2,1],group=6,pads=[1,1,1,1]>(x, w_6_1_3_3)"),
    case(TIDL, "sum of", "y = Conv<group=6,pads=[4,4,4,4]>(x, w_6_1_9_9, w_6)"),
    case(NVDLA, "sum of", "y = Conv<pads=[1,2,1,3],strides=[1,2]>(x, w_4_3_3_40, w_4)", LARGE),
    case(TIDL, "a convolution", "y = ConvTranspose<group=2,pads=[1,0,0,1]>(x, w_6_2_3_2, w_4)"),
    case(
        f"{NVDLA}/tengine",
        "without groups",
        "a = Relu(x) b = Conv<group=2>(a, w_4_3_1_1) y = Relu(b)",
    ),
    case(NNIE, "fewer groups", "y = Conv<group=2100>(x, w_2100_1_2_3, w_2100)", (1, 2100, 3, 4)),
    case(NVDLA, "crop", "y = ConvTranspose<strides=[2,2],pads=[1,0,1,2]>(x, w_6_2_4_3, w_2)"),
    case("int8 -dense", "1x1", "y = Gemm<transB=1>(x, w_5_7, w_5)", (3, 7)),
    case(NNIE, "1x1", "m = MatMul(x, w_7_5) y = Add(m, w_5)", (2, 3, 7)),
    case(f"{NVDLA}/tengine", "depthwise 1x1", "a = Relu(x) b = Sub(w_6_1_1, a) y = Relu(b)"),
    case(NVDLA, "rectifiers", "y = Clip(x, s_0, s_6)"),
    case(NNIE, "rectifiers", "y = Clip(x, s_n1, s_2)"),
    case(NNIE, "rectifiers", "y = Clip(x, , s_2)"),
    case(NNIE, "rectifiers", "y = Clip(x, s_2)"),
    case(TIDL, "rectifiers", "y = Clip(x, s_1, s_3)"),
    case(NVDLA, "rectifiers", "y = PRelu(x, w_6_1_1)"),
    case(NVDLA, "rectifiers", "y = LeakyRelu<alpha=0.2>(x)"),
    case(f"{NNIE} -leaky_relu", "rectifiers", "y = LeakyRelu(x)"),
    case(f"{NNIE} -leaky_relu -prelu", "rectifiers", "y = LeakyRelu<alpha=0.3>(x)"),
    case(f"{NNIE} -prelu", "rectifiers", "y = PRelu(x, w_1)"),
    case(NNIE, "formula", "y = HardSwish(x)"),
    case(NVDLA, "formula", "y = HardSigmoid<alpha=0.3,beta=0.4>(x)"),
    case(NNIE, "formula", "y = Mish(x)"),
    case(NNIE, "formula", 'y = Gelu<approximate="tanh">(x)'),
    case(f"{PLAIN} -gelu", "formula", "y = Gelu(x)"),
    case(f"{PLAIN} -tanh", "formula", "y = Tanh(x)"),
    case(f"{PLAIN} -sigmoid", "formula", "y = Sigmoid(x)"),
    case(NNIE, "formula", "y = Selu(x)"),
    case(NNIE, "formula", "y = Celu<alpha=2.0>(x)"),
    case(NVDLA, "formula", "y = Abs(x)"),
    case(NVDLA, "formula", "y = Neg(x)"),
    case(TIDL, "element-wise", "y = Sub(w_12_20, x)"),
    case("int8 -subtract", "element-wise", "y = Sub(x, w_12_20)"),
    case("int8", "element-wise", "y = Div(x, f_2_n4_5)", (1, 6, 12, 3)),
    case(TIDL, "element-wise", "r = Relu(x) g = GlobalAveragePool(x) y = Mean(g, x, r)"),
    case(NVDLA, "element-wise", "c = Conv(x, w_6_6_1_1) y = Min(x, c)"),
    *(
        case(chip, "element-wise", f"c = Conv(x, w_6_6_1_1) y = {operator}(x, c)")
        for chip, operator in [(NVDLA, "Sub"), (NVDLA, "Mean"), (NNIE, "Min"), (NVDLA, "Max")]
    ),
]


@pytest.mark.parametrize(("target", "words", "body", "shape"), CASES)
def test_a_rewrite_fits_and_gives_the_same_numbers(tmp_path, target, words, body, shape):
    model, chip = load(tmp_path, body, shape), target_of(tmp_path, target)
    result = fit(rewrite(model), chip)
    assert [words in change.words for change in result.changes] == [True], result.changes
    assert not result.partition.reasons
    assert not fit(result.model, chip).changes

    inputs = {name: 4 * values for name, values in random_inputs(model).items()}
    values = [value for node in result.model.graph for value in node.outputs]
    inner = result.model.session(value.name for value in values).run(inputs)
    wanted = run_original(model.path, inputs)["y"]
    np.testing.assert_allclose(inner["y"], wanted, rtol=0, atol=1e-5 * np.ptp(wanted), strict=True)
    # The rules read the shapes that the rewrite stated, so those must be the real ones.
    assert [inner[value.name].shape for value in values] == [tuple(v.shape) for v in values]
    assert {name for node in result.model.graph for name in sources_of(node)} == set(model.layers)
    if "w_" in body:  # the checker, which thins the weights, comes to the same placement
        assert not examine(model, chip).cpu_reasons


def test_every_rewrite_has_a_case():
    shown = {each.values[1] for each in CASES}
    assert all(any(words in rewrite.words for words in shown) for rewrite in REWRITES)


def test_silu_as_one_operator_becomes_a_sigmoid_and_a_product(tmp_path):
    model = load(tmp_path, "y = Swish<alpha=1.5>(x)", opset=24)
    result, inputs = fitted(model, find_target(NNIE)), random_inputs(model)
    assert not partition(result, find_target(NNIE)).reasons
    wanted = inputs["x"] / (1 + np.exp(-1.5 * inputs["x"]))
    np.testing.assert_allclose(result.run(inputs)["y"], wanted, atol=1e-5)


@pytest.mark.parametrize(
    ("target", "body"),
    [
        ("int8", FOCUS),
        (NNIE, "y = MaxPool<kernel_shape=[9,9]>(x)"),
        (NVDLA, "y = HardSwish(x)"),  # it has no product
        (NNIE, resize("2_2", mode="linear", mapping="align_corners")),
        (NNIE, resize("3_3", mapping="asymmetric", nearest_mode="ceil")),
        (NNIE, "y = Transpose<perm=[0,3,2,1]>(x)"),
        (NVDLA, "y = Slice(x, i_n1, i_n99, i_3, i_n1)"),
        (NVDLA, "y = AveragePool<kernel_shape=[9,9],pads=[4,4,4,4]>(x)"),  # the border counts less
        (TIDL, "y = AveragePool<kernel_shape=[4,4],strides=[4,4]>(x)"),  # only an assumed limit
        (NVDLA, "s = Softmax(x) y = Clip(s, s_0, s_6)"),  # it would stay on the CPU
        (NVDLA, "s = Softmax(x) y = SpaceToDepth<blocksize=2>(s)"),  # not worth a crossing
        (NVDLA, "k = Clip(x, s_0, s_6) y = Sigmoid(k)"),  # it would save no crossing
        ("int8", "c = Conv(x, w_4_6_1_1) m = ReduceSum(c, i_1) a = Softmax(m) y = Sqrt(a)"),
    ],
)
def test_nothing_changes_without_need_or_without_a_cure(tmp_path, target, body):
    simplified = rewrite(load(tmp_path, body))
    assert fit(simplified, find_target(target)).model is simplified


def test_a_layer_that_is_set_to_run_on_the_cpu_is_left(tmp_path):
    model = load(tmp_path, FOCUS)
    result = fitted(model, find_target(TIDL), apart=list(model.layers)[:1])
    assert "Conv" not in {node.op_type for node in result.graph}


NETWORK = """c = Conv<pads=[1,1,1,1]>(x, w_8_6_3_3, w_8) a = PRelu(c, w_8_1_1)
    d = Conv<group=8>(a, w_8_1_3_3) k = Clip(d, s_n1, s_6)
    y = MaxPool<kernel_shape=[9,9],pads=[4,4,4,4]>(k)"""


def test_a_name_that_is_kept_holds_the_same_numbers(tmp_path):
    model = load(tmp_path, NETWORK)
    count = len(model.graph)
    result, inputs = fitted(model, find_target(NVDLA)), random_inputs(model)
    names = [{v.name for node in each.graph for v in node.outputs} for each in (model, result)]
    kept = names[0] & names[1]
    assert kept == {"c", "a", "k", "y"}  # the clip's shift went into the convolution
    wanted, actual = (each.session(kept).run(inputs) for each in (model, result))
    for name in kept:
        np.testing.assert_allclose(actual[name], wanted[name], atol=1e-4)
    assert len(model.graph) == count


def test_groups_that_only_the_toolchain_refuses_are_left_to_the_export(tmp_path):
    result = fit(rewrite(load(tmp_path, "y = Conv<group=3>(x, w_9_2_3_2)")), find_target(NVDLA))
    assert not result.changes and not result.partition.reasons
    assert [change.words for change in result.cured.values()] == ["a layer without groups"]


def test_a_prelu_on_nvdla_costs_little_more_than_on_the_cpu(tmp_path):
    """Its input is mostly far below zero, where the slopes are small."""
    graph = "(float[1,2,9,9] x) => (y) { c = Conv(x, w, b) p = PRelu(c, s) y = Conv(p, w) }"
    weights = {"w": random_array(2, 2, 1, 1), "b": np.float32([-6, 0])}
    weights["s"] = np.float32([0.02, 0.1]).reshape(2, 1, 1)
    model = engine.load(write_onnx(tmp_path / "net.onnx", graph, 19, weights))
    samples, prelu = noise(model), frozenset(list(model.layers)[1:2])
    on_npu, on_cpu = (
        sqnr(model.run(samples[0])["y"], Simulator(network).run(samples[0])["y"])
        for network in (network_of(model, samples, NVDLA, on_cpu=a) for a in (frozenset(), prelu))
    )
    assert on_npu > on_cpu - 2


def test_a_padded_mean_counts_few_zeros(tmp_path):
    model = load(tmp_path, "y = GlobalAveragePool(x)", (1, 3, 1, 13))
    *_, scale = fitted(model, find_target(NVDLA)).graph
    np.testing.assert_allclose(affine_of(scale).scale, 15 / 13)


def test_an_argmax_and_the_reshape_after_it_are_one_layer(tmp_path):
    model = load(tmp_path, "k = ArgMax<axis=1>(x) y = Squeeze(k, i_1)")
    assert not engine.check(model, TIDL)
    ranks = np.random.default_rng(0).random((1, 6, 12, 20)).argsort(1).astype(np.float32)
    network = network_of(model, [{"x": ranks}], TIDL)
    assert [layer.kind for layer in network.layers()] == ["quantize", "argmax"]
    found = Simulator(network).run({"x": ranks})["y"]
    np.testing.assert_array_equal(found, ranks.argmax(1), strict=True)


def test_a_conversion_runs_the_fitted_model_on_the_npu(tmp_path, caplog):
    model = load(tmp_path, NETWORK)
    inputs = random_inputs(model)
    with caplog.at_level(logging.INFO, "engine"):
        net = engine.convert(model, NNIE, [inputs], precision="16")
    assert "0 on the CPU" in caplog.text
    wanted = model.run(inputs)["y"]
    assert np.abs(net.run(inputs)["y"] - wanted).max() < 0.05 * np.abs(wanted).max()


def test_changes_are_logged_in_the_users_names(tmp_path, caplog):
    model, chip = load(tmp_path, NETWORK), find_target(NVDLA)
    with caplog.at_level(logging.INFO, "engine"):
        fit(rewrite(model), chip).report(chip)
    assert (
        f"To fit {NVDLA}, {list(model.layers)[-1]} became a chain of max pools" in caplog.messages
    )


def stated():
    return Stated(np.array([0.1], np.float32), np.array([0]), "int8")


def test_no_tensor_is_added_whose_range_could_not_be_known(tmp_path):
    simplified, chip = rewrite(load(tmp_path, NETWORK)), find_target(NVDLA)
    assert [c.result for c in fit(simplified, chip, can_calibrate=False).changes] == []
    simplified.stated = {"a": stated(), "y": stated()}
    assert [change.result for change in fit(simplified, chip).changes] == ["k", "y"]


def test_stated_weights_that_a_rewrite_replaces_are_reported(tmp_path, caplog):
    simplified, chip = rewrite(load(tmp_path, "y = Conv<group=6>(x, w_6_1_2_2)")), find_target(TIDL)
    simplified.stated = {"w_6_1_2_2": stated()}
    fit(simplified, chip).report(chip)
    assert f"not all kept in these rewritten layers: {next(iter(simplified.layers))}" in caplog.text


def test_the_checker_judges_the_file_as_it_is_and_places_the_fitted_model(tmp_path):
    verdicts = examine(load(tmp_path, FOCUS), find_target(TIDL))
    assert not verdicts.vendor_accepts and not verdicts.cpu_reasons
    assert len(verdicts.problems) == 8
    assert all(p.fix.startswith(f"Export rewrites it as a {PICKED}") for p in verdicts.problems)

    uncured = load(tmp_path, "y = LRN<size=3>(x)")
    assert "Export" not in examine(uncured, find_target(TIDL)).problems[0].fix


@pytest.mark.parametrize(
    ("target", "body"),
    [
        (f"{NVDLA}/tengine", "c = Conv(x, w_4_6_1_1) y = PRelu(c, s_2)"),
        (TIDL, "y = Conv<group=6,pads=[4,4,4,4]>(x, w_6_1_9_9, w_6)"),
    ],
)
def test_each_weighted_part_of_a_layer_is_tuned_to_its_own_sums(tmp_path, target, body):
    samples = [{"x": random_array(1, 6, 12, 20, seed=seed)} for seed in range(4)]
    chip = target_of(tmp_path, target)
    network = convert_model(load(tmp_path, body), chip, samples, Recipe(effort="best"))
    (trial,) = (each for each in network.tuning.trials if each.step == "error-aware rounding")
    assert trial.after_db > trial.before_db - 1
