"""What the dialogs' worker does."""

from typing import Any


def run(command: str, settings: dict[str, Any]) -> tuple[int, tuple[float, ...]]:
    """One command of `npu-studio data`. Gives the number of pictures, and any channel means."""
    from engine.pipeline import utilities

    if command == "list":
        written = utilities.make_list(**settings)
    elif command == "mean":
        written = utilities.compute_mean(**settings)
    else:
        written = utilities.convert_pictures(**settings)
    return written.pictures, written.means
