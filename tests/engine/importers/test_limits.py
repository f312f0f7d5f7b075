"""Small files that stand for vast networks, each refused by the limit that docs/limits.md names."""

import inspect
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import helper

from engine.errors import InputError
from engine.graph import limits
from engine.importers import load
from engine.importers.channels_last import assembly
from tests import tensorflow_files, tflite_files
from tests.caffe_files import input_layer, layer
from tests.onnx_files import write_onnx
from tests.tmfiles import Tmfile, window

ELEMENTS, UNFOLDING = "limit of 2,147,483,647 elements", "constants unfold past the limit"
LAYERS, NESTING = "more layers than the limit of 100,000", "deeper than the limit of 32"

OVERSIZED = {}


def refused(words, suffix):
    def register(write):
        OVERSIZED[write.__name__] = (write, f"net.{suffix}", words)
        return write

    return register


def on_x(path, body, functions="", **weights):
    graph = f"(float[1] x) => (y) {{ {body} }}"
    write_onnx(path, graph, 13, weights, ["local"], functions)


@refused("larger than the limit of 2,147,483,647 bytes", "onnx")
def large_file(path):
    with path.open("wb") as stream:
        stream.write(b"\x08\x07\x12")
        stream.truncate(2**31)


@refused(ELEMENTS, "onnx")
def large_input(path):
    write_onnx(path, "(float[1,3,100000,100000] x) => (y) { y = Relu(x) }")


@refused("limit is 32", "onnx")
def many_axes(path):
    on_x(path, "y = Reshape(x, shape)", shape=np.ones(100, np.int64))


@refused(ELEMENTS, "onnx")
def constant_of_shape(path):
    on_x(path, "a = ConstantOfShape(size) y = Add(x, a)", size=np.int64([2**20] * 3))


@refused(ELEMENTS, "onnx")
def tile(path):
    on_x(path, "a = Tile(w, n) y = Add(x, a)", w=np.float32([1]), n=np.int64([2**40]))


@refused(ELEMENTS, "onnx")
def number_range(path):
    numbers = {"zero": np.float32(0), "end": np.float32(1e12), "one": np.float32(1)}
    on_x(path, "a = Range(zero, end, one) y = Add(x, a)", **numbers)


@refused(UNFOLDING, "onnx")
def doubling(path):
    steps = " ".join(f"c{n + 1} = Concat<axis=0>(c{n}, c{n})" for n in range(30))
    on_x(path, f"{steps} y = Add(x, c30)", c0=np.float32([1]))


@refused(UNFOLDING, "onnx")
def many_constants(path):
    steps = " ".join(f"c{n} = ConstantOfShape(n) x{n + 1} = Add(x{n}, c{n})" for n in range(999))
    on_x(path, f"x0 = Neg(x) {steps} y = Neg(x999)", n=np.int64([2**23]))


@refused("limit is 65,536", "onnx")
def padded_window(path):
    pool = "MaxPool<kernel_shape=[2000000000], pads=[1000000000,999999999]>"
    write_onnx(path, f"(float[1,1,4] x) => (y) {{ y = {pool}(x) }}")


def functions_calling(count, calls):
    head = '<domain: "local", opset_import: ["": 13, "local": 1]>'
    bodies = [f"{head} F0(a) => (b) {{ b = Relu(a) }}"]
    for n in range(1, count):
        body = (
            f"b = local.F{n - 1}(a)"
            if calls == 1
            else f"t = local.F{n - 1}(a) b = local.F{n - 1}(t)"
        )
        bodies.append(f"{head} F{n}(a) => (b) {{ {body} }}")
    return " ".join(bodies)


@refused(LAYERS, "onnx")
def doubling_functions(path):
    on_x(path, "y = local.F29(x)", functions_calling(30, 2))


@refused(NESTING, "onnx")
def deep_functions(path):
    on_x(path, "y = local.F1999(x)", functions_calling(2000, 1))


@refused("calls itself", "onnx")
def recursive_function(path):
    on_x(path, "y = local.F1(x)", functions_calling(2, 1).replace("Relu", "local.F1"))


@refused(NESTING, "onnx")
def deep_branches(path):
    on_x(path, "y = If(x)")
    model = onnx.load(path)
    node = model.graph.node[0]
    for _ in range(200):
        node = node.attribute.add(name="then_branch", type="GRAPH").g.node.add(op_type="If")
    path.write_bytes(model.SerializeToString())


@refused(LAYERS, "onnx")
def many_nodes(path):
    on_x(path, "y = Relu(x)")
    more = onnx.ModelProto(graph=onnx.GraphProto(node=[helper.make_node("Relu", ["x"], ["z"])]))
    path.write_bytes(path.read_bytes() + more.SerializeToString() * 200_000)


@refused(NESTING, "prototxt")
def deep_blocks(path):
    path.write_text("layer {" * 100_000)


@refused("larger than the limit of 4,194,304 bytes", "prototxt")
def long_prototxt(path):
    path.write_text(input_layer((1, 3)) + layer("ReLU", "data") * 100_000)


@refused(ELEMENTS, "prototxt")
def large_weights(path):
    dense = layer("InnerProduct", "y", "data", "inner_product_param { num_output: 1000000 }")
    path.write_text(input_layer((1, 10**6)) + dense)


@refused(UNFOLDING, "prototxt")
def large_indicator(path):
    fields = "continuation_indicator_param { time_step: 40000 batch_size: 40000 }"
    path.write_text(input_layer((1, 3)) + layer("ContinuationIndicator", "y", [], fields))


@refused(UNFOLDING, "prototxt")
def many_priors(path):
    priors = ["data", "data"], "prior_box_param { min_size: 1 }"
    text = "".join(layer("PriorBox", f"p{n}", *priors) for n in range(999))
    path.write_text(input_layer((1, 3, 500, 500)) + text)


@refused("must be YAML", "prototxt")
def doubling_yaml(path):
    merges = ", ".join(f"k{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(30))
    fields = f"python_param {{ layer: 'ProposalLayer' param_str: '{{k: &a0 {{x: 1}}, {merges}}}' }}"
    path.write_text(input_layer((1, 3)) + layer("Python", "y", ["data"] * 3, fields))


def loop_around(g, inner):
    """A subgraph that counts to 1,000, and calls `inner` the same way at each turn."""
    counter = ((), "int32")
    condition, body, outer = (tflite_files.Graph(caller=g) for _ in range(3))
    condition.returns(
        condition.op("LESS", [condition.input(*counter), np.int32(1000)], like=((), "bool"))
    )
    later = body.op("ADD", [body.input(*counter), np.int32(1)], "Add", like=counter)
    if inner is not None:
        branching_to(body, inner, like=counter)
    body.returns(later)
    parts = {"cond_subgraph_index": condition.index, "body_subgraph_index": body.index}
    return outer.returns(outer.op("WHILE", [np.int32(0)], "While", like=counter, **parts))


def branching_to(g, index, operands=(), like=()):
    sides = {"then_subgraph_index": index, "else_subgraph_index": index}
    return g.op("IF", [np.array([True]), *operands], "If", like=like, **sides)


@refused("loops unroll past the limit", "tflite")
def nested_loops(path):
    g, inner = tflite_files.Graph(), None
    for _ in range(4):
        inner = loop_around(g, inner)
    g.save(path, g.op("ADD", [g.input((), "int32"), branching_to(g, inner)], "Add"))


@refused(NESTING, "tflite")
def deep_subgraphs(path):
    graphs = [tflite_files.Graph()]
    graphs += [tflite_files.Graph(caller=graphs[0]) for _ in range(50)]
    for g in graphs[:-1]:
        g.returns(branching_to(g, g.index + 1, [g.input((1,))]))
    graphs[0].save(path, *graphs[0].stored.outputs)


@refused(UNFOLDING, "tflite")
def large_states(path):
    g = tflite_files.Graph()
    states = [g.tensor((2**24,), variable=True) for _ in range(200)]
    g.save(path, g.op("ADD_N", [g.input((2**24,)), *states]))


@refused(UNFOLDING, "pb")
def short_lists(path):
    g = tensorflow_files.Graph()
    parts = [g.constant(np.zeros(0)) for _ in range(200)]
    for node in g.stored.node:
        node.attr["value"].tensor.tensor_shape.dim[0].size = 2**24
    g.op("AddN", g.input((2**24,)), *parts)
    g.save(path)


@refused(ELEMENTS, "pb")
def fill(path):
    g = tensorflow_files.Graph()
    g.op("Add", g.input((1,)), g.op("Fill", [2**20] * 2, 1.0))
    g.save(path)


@refused("limit is 65,536", "tmfile")
def wide_pool(path):
    file = Tmfile((1, 1, 4, 4))
    file.add("Pooling", [file.x], window((10**9, 1), pads=(-1, -1, -1, -1)))
    path.write_bytes(file.bytes())


@pytest.mark.parametrize("case", OVERSIZED)
def test_the_limit_is_named(case, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BASE_ALLOWANCE", 2**22)  # lower, to be quick
    monkeypatch.setattr(assembly, "MAX_UNROLLED", 200)
    write, name, words = OVERSIZED[case]
    write(path := tmp_path / name)
    with pytest.raises(InputError, match=words) as caught:
        load(path)
    assert caught.value.file == path


CAPPED = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
import engine
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        print(engine.load(path))
    except engine.InputError as error:
        print(f"{time.process_time() - start:.1f} s: {error}")
print("peak", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, "MB")
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it caps the address space")
def test_all_are_refused_within_2_gb(tmp_path):
    paths = [tmp_path / f"{case}_{name}" for case, (_, name, _) in OVERSIZED.items()]
    for path, (write, _, _) in zip(paths, OVERSIZED.values(), strict=True):
        write(path)
    command = [sys.executable, "-c", CAPPED, *paths]
    lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    print(*lines, sep="\n")
    for line, (_, _, words) in zip(lines[:-1], OVERSIZED.values(), strict=True):
        assert words in line


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "net.onnx")
    with pytest.raises(InputError, match="a pipe"):
        load(tmp_path / "net.onnx")


def test_a_long_chain_of_moves_between_codes_needs_no_deep_recursion(tmp_path):
    moves = " ".join(f"q{n + 1} = Identity(q{n})" for n in range(300))
    path, scale = tmp_path / "net.onnx", np.float32(2)
    on_x(path, f"q0 = QuantizeLinear(x, s) {moves} y = DequantizeLinear(q300, s)", s=scale)
    load(write_onnx(tmp_path / "first.onnx", "(float[1] x) => (y) { y = Relu(x) }"))  # imports
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 200)
    try:
        assert load(path).run({"x": [4.9]})["y"] == [4]
    finally:
        sys.setrecursionlimit(usual)
