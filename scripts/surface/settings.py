"""The words that users type into their files: settings, their values, and targets' names."""

from collections.abc import Iterator

from engine.config.fields import CONFIG_FIELDS, JOB_FIELDS, format_value
from engine.targets.target import builtin_targets


def promises() -> Iterator[str]:
    for spec in (*JOB_FIELDS, *CONFIG_FIELDS):
        yield f"setting {spec.key}"
        if default := format_value(spec.key, spec.default):
            yield f"setting {spec.key} defaults to {default}"
        yield from (f"setting {spec.key} takes {value}" for value, _ in spec.choices)
    yield from (f"target {name}" for name in builtin_targets())
