"""Write docs/layers.md from the built-in target files: python scripts/layer_tables.py"""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from engine.targets.rules import limit_in_words
from engine.targets.schema import Rule, Target
from engine.targets.target import builtin_targets, find_target
from engine.targets.vocabulary import FACTS, KINDS

PAGE = Path(__file__).parents[1] / "docs" / "layers.md"

_OPENING = """\
# Supported layers

`scripts/layer_tables.py` writes this page from the files in `resources/targets/`, which the checker
and the partitioner read too. [Targets](targets.md) explains the evidence and the effects.

## Kinds

A cell gives the evidence that the NPU takes this kind: **v**erified, **p**ublished or **a**ssumed.
Other kinds run on the CPU, and `host` marks those that the vendor's flow puts there too. `curve` is
any chain of element-wise functions of one tensor, held in one table.
"""


def page() -> str:
    families = _families()
    lines = [_OPENING, *_kinds_table(families)]
    for title, target in families.items():
        lines += _limits(title, target, families)
    lines += ["", "## Facts", "", "What a rule can limit.", ""]
    rows = [[f"`{name}`", fact.scope, fact.words] for name, fact in FACTS.items()]
    return "\n".join([*lines, *_table(["Fact", "Of", "Meaning"], rows), ""])


def _families() -> dict[str, Target]:
    """Each target under each toolchain, with those that take the same layers under one title."""
    members: dict[str, list[Target]] = {}
    for name, default in builtin_targets().items():
        for target in [find_target(name, chain) for chain in default.toolchains] or [default]:
            key = target.model_dump_json(include={"layers", "layer_types", "rules", "toolchain"})
            members.setdefault(key, []).append(target)
    return {
        ", ".join(target.name for target in same)
        + (f" ({same[0].toolchain})" if same[0].toolchain else ""): same[0]
        for same in sorted(members.values(), key=lambda same: (same[0].arithmetic, -len(same)))
    }


def _kinds_table(families: dict[str, Target]) -> list[str]:
    columns: dict[tuple[str, ...], list[str]] = {}
    for title, target in families.items():
        columns.setdefault(tuple(_cell(target, kind) for kind in KINDS), []).append(title)
    rows = [[f"`{kind}`", *cells] for kind, *cells in zip(KINDS, *columns, strict=True)]
    return _table(["Kind", *map("; ".join, columns.values())], rows)


def _cell(target: Target, kind: str) -> str:
    if kind in target.layers:
        return target.layers[kind].evidence[0]
    return "host" if kind in target.host_layers else ""


def _limits(title: str, target: Target, families: dict[str, Target]) -> Iterator[str]:
    """Only what differs from the first target of the same arithmetic."""
    if not target.rules:
        return
    yield from ("", f"## {title}", "")
    first, eldest = next(
        pair for pair in families.items() if pair[1].arithmetic == target.arithmetic
    )
    rules = target.rules
    if eldest is not target:
        dropped = [f"`{name}`" for name in eldest.rules if name not in rules]
        without = f", without {', '.join(dropped)}" if dropped else ""
        yield from (f"As {first}{without}, and with these rules added or changed.", "")
        rules = {name: rule for name, rule in rules.items() if eldest.rules.get(name) != rule}
    if eldest is target or eldest.layer_types != target.layer_types:
        for format, types in target.layer_types.items():
            how = "only these" if types.complete else "also these"
            listed = ", ".join([*types.npu, *(f"{name} (on the CPU)" for name in types.cpu)])
            text = f"From {format} files the toolchain takes {how} ({types.evidence}): {listed}."
            yield from (textwrap.fill(text, 100), "")
    header = ["Rule", "Applies to", "Limit", "Effect", "Evidence"]
    yield from _table(header, [_row(name, rule) for name, rule in rules.items()])


def _row(name: str, rule: Rule) -> list[str]:
    subjects = ", ".join(rule.kinds + rule.types) or f"any {rule.scope}"
    if rule.except_kinds:
        subjects += f" but {', '.join(rule.except_kinds)}"
    limit = f"{FACTS[rule.fact].words}: {limit_in_words(rule)}"
    is_refusal = rule.effect == "impossible" and rule.scope != "operation"
    effect = "refused" if is_refusal else rule.effect
    effect = "caution" if rule.evidence == "assumed" else effect
    return [f"`{name}`", subjects, limit, effect, f"{rule.evidence}: {rule.source}"]


def _table(header: list[str], rows: list[list[str]]) -> list[str]:
    first, *others = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    return [first, "|---" * len(header) + "|", *others]


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
