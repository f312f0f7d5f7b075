"""The checker's findings as sentences."""

from pathlib import Path

from engine.analysis.report import Verdict
from engine.targets.problem import Problem


def problem_in_words(problem: Problem) -> str:
    place = [f"{Path(problem.file).name}:{problem.line}"] if problem.line else []
    place += [f"layer '{problem.layer}'"] if problem.layer else []
    finding = ": ".join([*place, problem.severity, problem.message.rstrip(".")])
    return f"{finding}. {problem.fix}"


def verdicts_in_words(target: str, verdict: Verdict) -> str:
    here, there = ("yes" if v else "no" for v in (verdict.simulates, verdict.vendor_accepts))
    return f"It simulates here: {here}. The toolchain of {target} takes it as it is: {there}."
