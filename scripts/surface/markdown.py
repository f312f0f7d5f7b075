"""Pieces of a page."""

import inspect
from collections.abc import Iterable, Sequence


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (headers, *rows)]
    head, *body = (f"| {line} |" for line in lines)
    return "\n".join([head, "|---" * len(headers) + "|", *body])


def paragraphs(docstring: str | None) -> list[str]:
    return inspect.cleandoc(docstring).split("\n\n") if docstring else []
