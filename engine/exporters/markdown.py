"""Users' text in a bundle's README."""

import re

from engine.exporters.names import printable


def code_span(text: str) -> str:
    """Markdown that shows any text as it is, on one line."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " * (len(fence) > 1)
    return f"{fence}{space}{printable(text)}{space}{fence}"


def code_cell(text: str) -> str:
    """The same in a table, where a bar would end the cell even inside code."""
    return code_span(text).replace("|", "\\|")
