"""A finding, as the report holds it. Field names are the keys of the command line's JSON."""

from collections.abc import Iterable
from typing import Literal

import msgspec

# By a setting's key. Text replaces its value, as after --set. Names are added to its list.
Settings = dict[str, str | tuple[str, ...]]


class Gain(msgspec.Struct, frozen=True):
    basis: Literal["measured", "estimated"]
    measure: str  # in words: "SQNR of the results, on 4 test samples"
    unit: Literal["dB", "%"]
    before: float
    after: float

    def in_words(self) -> str:
        figures = f"{self.before:.1f} to {self.after:.1f} {self.unit}".replace(" %", "%")
        return f"{self.measure}: from {figures} ({self.basis})."


class Fix(msgspec.Struct, frozen=True):
    summary: str
    settings: Settings
    changes_function: bool = False  # of the float model too, so the user must choose it by itself

    def lines(self) -> list[str]:
        return [
            f"{key} = {value}" if isinstance(value, str) else f"{key} += {', '.join(value)}"
            for key, value in self.settings.items()
        ]


class Finding(msgspec.Struct, frozen=True):
    kind: str  # docs/diagnosis.md lists them
    layers: tuple[str, ...]  # by the user's names, the worst first
    message: str
    evidence: str
    gain: Gain | None = None  # None if nothing at hand can tell it
    fix: Fix | None = None
    advice: str = ""  # what no setting can do


def fixes_of(findings: Iterable[Finding]) -> list[Fix]:
    """Those that may be applied all at once."""
    return [each.fix for each in findings if each.fix and not each.fix.changes_function]
