"""Figures as the report words them."""

import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from engine.analysis.metrics import SQNR_LIMIT_DB
from engine.analysis.report import Error
from engine.profile import figures


def decibels(value: float) -> str:
    return "exact" if value >= SQNR_LIMIT_DB else f"{value:.1f} dB"


def percent(share: float) -> str:
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def number(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def amount(value: int) -> str:
    return figures.amount(value).strip()


def shape(sizes: Iterable[int]) -> str:
    return "×".join(map(str, sizes)) or "1"


def grade(error: Error | None) -> str:
    """The step of the colour scale: 0 below 15 dB, and one more for each 5 dB up to 6."""
    return "" if error is None else str(int(min(max((error.sqnr_db - 10) // 5, 0), 6)))


def fitted(name: str, columns: int) -> str:
    """The end of a name, which is what tells layers apart. Chinese takes two columns a sign."""
    used = 0
    for kept, sign in enumerate(reversed(name)):
        used += 2 if unicodedata.east_asian_width(sign) in "WF" else 1
        if used > columns:
            return "…" + name[len(name) - kept + 1 :]
    return name


FILTERS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (decibels, percent, number, amount, shape, grade, fitted)},
    "duration": figures.duration,
    "size": figures.size,
    "file_name": lambda path: Path(path).name,
}
