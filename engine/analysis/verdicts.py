"""The checker's findings as sentences."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from engine.analysis.report import Verdict
from engine.targets.problem import Problem

_MOST_NAMED = 3


def grouped(problems: Iterable[Problem]) -> list[list[Problem]]:
    """Many problems that say the same of different layers make a group. Others stand alone."""
    problems = list(problems)
    alike: dict[tuple[str, str, str], list[Problem]] = {}
    for problem in problems:
        alike.setdefault(_finding(problem), []).append(problem)
    groups = []
    for problem in problems:
        group = alike[_finding(problem)]
        if len(group) <= _MOST_NAMED:
            groups.append([problem])
        elif problem is group[0]:
            groups.append(group)
    return groups


def _finding(problem: Problem) -> tuple[str, str, str]:
    return problem.severity, problem.message, problem.fix


def layers_in_words(group: Sequence[Problem], quote: str = "") -> str:
    named = ", ".join(quote + problem.layer + quote for problem in group[:_MOST_NAMED])
    more = len(group) - _MOST_NAMED
    return f"{named} and {more} more" if more > 0 else named


def problems_in_words(group: Sequence[Problem]) -> str:
    problem = group[0]
    place = [f"{Path(problem.file).name}:{problem.line}"] if problem.line else []
    if problem.layer:
        place.append(("layers " if group[1:] else "layer ") + layers_in_words(group, "'"))
    finding = ": ".join([*place, problem.severity, problem.message.rstrip(".")])
    return f"{finding}. {problem.fix}"


def verdicts_in_words(target: str, verdict: Verdict) -> str:
    here, there = ("yes" if v else "no" for v in (verdict.simulates, verdict.vendor_accepts))
    return f"It simulates here: {here}. The toolchain of {target} takes it as it is: {there}."
