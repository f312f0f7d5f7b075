"""Applying a target's rules, and saying them in words for messages and for the docs alike."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from engine.targets.facts import READERS, Values
from engine.targets.operations import Operation
from engine.targets.schema import Rule, Target, Value
from engine.targets.vocabulary import FACTS

_PER_AXIS = ("kernel", "stride", "dilation", "zoom", "picture_size")


class Violation(NamedTuple):
    rule: Rule
    message: str  # with the actual value and the limit

    @property
    def moves_to_cpu(self) -> bool:
        return self.rule.evidence != "assumed" and self.rule.effect in ("impossible", "fallback")


def violation_of(
    rule: Rule, read: Callable[[str], Values], target: Target, format: str
) -> Violation | None:
    """`read` gives the facts, by name, of whatever the rule is applied to."""
    for fact, wanted in rule.when.items():
        values = (format,) if fact == "format" else read(fact)
        if not values or not all(value in wanted for value in values):
            return None
    values = read(rule.fact)
    if all(_allows(rule, value) for value in values) and not (rule.equal and len(set(values)) > 1):
        return None
    doubt = " (an assumed limit)" if rule.evidence == "assumed" else ""
    return Violation(rule, _complaint(rule, values, target.name) + doubt)


def _complaint(rule: Rule, values: Values, chip: str) -> str:
    if rule.fact == "kind":
        return f"the toolchain of {chip} has no {values[0]} layer"
    actual = ("x" if rule.fact in _PER_AXIS else ", ").join(map(_shown, values))
    found = f"the {FACTS[rule.fact].words} is {actual}"
    if all(value in rule.none_of for value in values):
        return f"{found}, which {chip} does not take{_condition(rule)}"
    return f"{found}, and on {chip} it must be {limit_in_words(rule)}"


def operation_violations(operation: Operation, target: Target, format: str) -> list[Violation]:
    if operation.obstacle or operation.is_range:
        return []
    kind, read = operation.kind, partial(_operation_fact, operation)
    return [
        violation
        for rule in rules_of(target, "operation")
        if kind in (rule.kinds or (kind,)) and kind not in rule.except_kinds
        # A toolchain can mistake a kind that the chip lacks for one that it has.
        if kind in target.layers or rule.effect == "miscomputed"
        if (violation := violation_of(rule, read, target, format))
    ]


def _operation_fact(operation: Operation, fact: str) -> Values:
    return READERS[fact](operation)


def rules_of(target: Target, scope: str) -> Iterable[Rule]:
    return (rule for rule in target.rules.values() if rule.scope == scope)


def _allows(rule: Rule, value: Value) -> bool:
    return (
        (rule.min is None or float(value) >= rule.min)
        and (rule.max is None or float(value) <= rule.max)
        and (not rule.one_of or value in rule.one_of)
        and value not in rule.none_of
    )


def limit_in_words(rule: Rule) -> str:
    """As in "the kernel must be ..."."""
    parts = []
    if rule.min is not None:
        parts.append(f"at least {_shown(rule.min)}")
    if rule.max is not None:
        parts.append(f"at most {_shown(rule.max)}")
    if rule.one_of:
        parts.append(_either(rule.one_of))
    if rule.none_of:
        parts.append(f"other than {_either(rule.none_of)}")
    if rule.equal:
        parts.append("the same on both axes")
    return " and ".join(parts) + _condition(rule)


def _condition(rule: Rule) -> str:
    conditions = [
        f"the {FACTS[fact].words} is {_either(values)}" for fact, values in rule.when.items()
    ]
    return f" when {' and '.join(conditions)}" if conditions else ""


def _either(values: Sequence[Value]) -> str:
    *others, last = map(_shown, values)
    return f"{', '.join(others)} or {last}" if others else last


def _shown(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.4g}"
    return str(value)
