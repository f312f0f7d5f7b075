"""The operator cases in the `onnx` package, through `engine.load` and `model.run`.

    python benchmarks/onnx_operators.py

A case counts if it has one node, reads a float tensor, and passes in ONNX Runtime itself.
"""

import logging
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx.backend.test.case.test_case import TestCase
from onnx.backend.test.loader import load_model_tests

import engine
from engine.graph.runtime import FloatSession

FLOATS = ("float16", "float32", "float64")
HALF_TOLERANCE = 2e-2  # we compute in float32 what the case rounded at every step


class Outcome(NamedTuple):
    case: str
    verdict: str  # "passed", "refused" or "wrong"
    reason: str = ""


def as_array(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def agree(actual: Sequence[Any], expected: Sequence[Any], case: TestCase) -> bool:
    if len(actual) != len(expected):
        return False
    return all(
        agree(given, wanted, case) if isinstance(wanted, list) else close(given, wanted, case)
        for given, wanted in zip(actual, map(as_array, expected), strict=True)
    )


def close(given: np.ndarray, wanted: np.ndarray, case: TestCase) -> bool:
    if given.shape != wanted.shape or wanted.dtype.kind in "biuO":
        return np.array_equal(given, wanted)
    relative, absolute = case.rtol, max(case.atol, 1e-5)
    if wanted.dtype.name in ("float16", "bfloat16"):
        relative = absolute = HALF_TOLERANCE
    return np.allclose(given.astype(float), wanted.astype(float), relative, absolute, True)


def judge(case: TestCase, path: Path) -> Outcome | None:
    """None if the case does not count."""
    assert case.model is not None and case.data_sets is not None
    graph, (given, expected) = case.model.graph, case.data_sets[0]
    inputs = {value.name: as_array(x) for value, x in zip(graph.input, given, strict=True)}
    arrays = {name: x for name, x in inputs.items() if isinstance(x, np.ndarray)}
    if len(graph.node) != 1 or not any(x.dtype.name in FLOATS for x in arrays.values()):
        return None
    path.write_bytes(case.model.SerializeToString())
    try:
        theirs = FloatSession(path.read_bytes(), threads=1).run(inputs)
    except engine.InputError:
        return None
    if not agree(list(theirs.values()), expected, case):
        return None
    try:
        model = engine.load(path, shapes={name: x.shape for name, x in arrays.items() if x.size})
        ours = model.run(inputs)
    except engine.InputError as error:
        return Outcome(case.name, "refused", error.message)
    is_right = agree(list(ours.values()), expected, case) and all(
        len(shape) == ours[name].ndim
        and all(size in (-1, found) for size, found in zip(shape, ours[name].shape, strict=True))
        for name, shape in model.outputs.items()
    )
    return Outcome(case.name, "passed" if is_right else "wrong")


def outcomes() -> Iterator[Outcome]:
    with warnings.catch_warnings(), tempfile.TemporaryDirectory() as folder:
        warnings.simplefilter("ignore")  # the cases overflow and divide by zero on purpose
        cases = load_model_tests(kind="node")
        yield from filter(None, (judge(case, Path(folder) / "case.onnx") for case in cases))


def main() -> int:
    logging.disable(logging.WARNING)
    counts: Counter[str] = Counter()
    for case, verdict, reason in outcomes():
        counts[verdict] += 1
        if verdict != "passed":
            print(f"{verdict}: {case}: {reason}")
    totals = ", ".join(f"{counts[verdict]} {verdict}" for verdict in ("passed", "refused", "wrong"))
    print(f"{counts.total()} cases of onnx {onnx.__version__}: {totals}")
    return int(bool(counts["wrong"]))


if __name__ == "__main__":
    sys.exit(main())
