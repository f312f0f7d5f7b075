"""Writes the tables of keys into the manual: python -m scripts.key_tables"""

import re
from pathlib import Path

from engine.config.fields import CONFIG_FIELDS, JOB_FIELDS, FieldSpec, format_value
from engine.config.vendor import DIALECTS, Key
from engine.files import read_text, write_atomically

DOCS = Path(__file__).parents[1] / "docs"
PAGES = ("projects.md", "nnie-config.md", "tidl-config.md")
_TABLES = {"job": (*JOB_FIELDS, *CONFIG_FIELDS)} | {n: d.fields for n, d in DIALECTS.items()}


def _row(spec: FieldSpec) -> str:
    default = "required" if spec.required else format_value(spec.key, spec.default)
    when = f" Applies when {spec.when.words}." if isinstance(spec, Key) and spec.when else ""
    cells = (f"`{spec.key}`", spec.allowed, default, "yes" * spec.per_input, spec.help + when)
    return f"| {' | '.join(cells)} |\n"


def with_current_tables(page: str) -> str:
    """The page with a fresh table under each `<!-- keys: NAME -->`."""
    head = "| Key | Takes | Default | Per input | Meaning |\n|---|---|---|---|---|\n"
    return re.sub(
        r"(<!-- keys: (\w+) -->\n)(?:\n(?:\|.*\n)+)?",
        lambda mark: f"{mark[1]}\n{head}{''.join(map(_row, _TABLES[mark[2]]))}",
        page,
    )


if __name__ == "__main__":
    for path in (DOCS / name for name in PAGES):
        write_atomically(path, with_current_tables(read_text(path)).encode())
