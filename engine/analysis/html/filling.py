"""Fills a template. Jinja escapes every value, so users' names stay text, in the SVG too."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2

from engine.analysis.html.formats import FILTERS


def filled(template: str, **values: object) -> bytes:
    """A page that may use only its own style sheet and script, and may fetch nothing."""
    style, script = _asset("report.css"), _asset("sorting.js")
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; "
        f"script-src {_hash(script)}; base-uri 'none'; form-action 'none'"
    )
    page = _templates().get_template(template)
    return page.render(values, style=style, script=script, policy=policy).encode(errors="replace")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= FILTERS
    return environment


def _asset(name: str) -> str:
    return (files("engine.analysis.html") / "templates" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
