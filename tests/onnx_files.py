"""Writing small ONNX models for tests, and running the files as they are for comparison."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import numpy_helper


def write_onnx(path, graph, opset=13, weights=None, domains=(), functions=""):
    """Save a graph written in ONNX's text syntax: `(float[1,3] x) => (y) { y = Relu(x) }`."""
    imports = ", ".join([f'"": {opset}', *(f'"{domain}": 1' for domain in domains)])
    header = f"<ir_version: 10, opset_import: [{imports}]>"
    model = onnx.parser.parse_model(f"{header} network {graph} {functions}")
    for name, array in (weights or {}).items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    path.write_bytes(model.SerializeToString())
    return path


def random_array(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def random_inputs(model):
    return {
        name: random_array(*shape, seed=seed)
        for seed, (name, shape) in enumerate(model.inputs.items())
    }


def run_original(path, inputs):
    """ONNX Runtime's outputs for the file itself, with no graph optimisations."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    types = {"tensor(float16)": np.float16, "tensor(double)": np.float64}
    feeds = {
        given.name: np.asarray(inputs[given.name], types.get(given.type))
        for given in session.get_inputs()
    }
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, feeds), strict=True))


def assert_matches_original(model, tolerance=1e-4, inputs=None):
    """The imported model gives the file's outputs, to a share of each output's range."""
    inputs = random_inputs(model) if inputs is None else inputs
    expected, actual = run_original(model.path, inputs), model.run(inputs)
    assert list(actual) == list(expected) == list(model.outputs)
    for name, wanted in expected.items():
        assert actual[name].shape == wanted.shape
        assert all(d in (-1, n) for d, n in zip(model.outputs[name], wanted.shape, strict=True))
        wanted = wanted.astype(np.float64)
        spread = np.ptp(wanted) or np.abs(wanted).max()
        np.testing.assert_allclose(actual[name], wanted, rtol=0, atol=tolerance * spread)
