"""`npu-studio targets`."""

from collections.abc import Sequence

import msgspec
from rich.table import Table

from engine.cli.options import Invocation, command
from engine.cli.results import TargetEntry
from engine.cli.tables import table


@command
def targets(call: Invocation) -> None:
    """List the built-in targets, or the one that --target names."""
    from engine.targets.target import builtin_targets, find_target

    named = call.overrides.get("target")
    chosen = [find_target(named)] if named else builtin_targets().values()
    listed = [msgspec.convert(target, TargetEntry, from_attributes=True) for target in chosen]
    call.show(listed, _laid_out)


def _laid_out(listed: Sequence[TargetEntry]) -> Table:
    rows = [
        (t.name, t.arithmetic, ", ".join(map(str, t.precisions)), t.description) for t in listed
    ]
    return table("Targets", ["Name", "Arithmetic", "Bits", "Description"], rows)
