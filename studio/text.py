"""Figures as text, and users' text made safe for places where Qt reads markup."""

import html
import re
from collections.abc import Iterable

from PySide6.QtCore import QCoreApplication

from engine.analysis.metrics import SQNR_LIMIT_DB
from engine.profile.exports import as_text


def tooltip(*lines: str | None) -> str:
    text = html.escape("\n".join(line for line in lines if line))
    return f"<p style='white-space: pre-wrap'>{text}</p>"


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def defused(line: str) -> str:
    return as_text(line) if line.startswith(("=", "+", "-", "@")) else line


def translated(words: str) -> str:
    """Text from one of the engine's tables. What the translation lacks stays as it is."""
    return QCoreApplication.translate("Engine", words)


def without_accelerator(title: str) -> str:
    """Chinese puts the key after the words, in brackets."""
    return re.sub(r"\(&\w\)|&(.?)", r"\1", title)


def shape(sizes: Iterable[int]) -> str:
    return "×".join(map(str, sizes)) or "1"


def decibels(value: float, decimals: int = 1) -> str:
    if value >= SQNR_LIMIT_DB:
        return QCoreApplication.translate("text", "exact")
    return f"{value:z.{decimals}f} dB"


def cosine(value: float) -> str:
    return f"{value:.5f}"


def number(value: float) -> str:
    return f"{value:.4g}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def dotted(*parts: str | None) -> str:
    return " · ".join(part for part in parts if part)
