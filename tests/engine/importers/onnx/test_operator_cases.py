"""The operator cases in the `onnx` package, as benchmarks/onnx_operators.py runs them."""

import runpy
from collections import Counter
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[4] / "benchmarks" / "onnx_operators.py"


@pytest.mark.slow
def test_no_case_is_wrong_and_few_are_refused():
    outcomes = list(runpy.run_path(str(SCRIPT))["outcomes"]())
    assert not [outcome.case for outcome in outcomes if outcome.verdict == "wrong"]
    counts = Counter(outcome.verdict for outcome in outcomes)
    assert counts["passed"] > 900
    assert counts["refused"] < 0.01 * counts["passed"]
