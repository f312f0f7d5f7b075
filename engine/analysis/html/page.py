"""Fills the templates. Jinja escapes every value, so users' names stay text, in the SVG too."""

import base64
import hashlib
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2

from engine.analysis.diagram import Outline
from engine.analysis.html import formats
from engine.analysis.html.chart import error_chart, worst_layers
from engine.analysis.html.graph import graph_parts
from engine.analysis.html.samples import sample_cards, sample_scenes
from engine.analysis.html.settings import setting_groups
from engine.analysis.html.tradeoff import tradeoff_chart
from engine.analysis.report import Report
from engine.config.job import Job


def render_report(report: Report, outline: Outline, job: Job) -> bytes:
    style, script = _asset("report.css"), _asset("sorting.js")
    page = _templates().get_template("report.html")
    worst = worst_layers(report.layers)
    points = report.tuning.points if report.tuning else ()
    return page.render(
        report=report,
        profile=report.profile,
        model_name=Path(report.model).name,
        written=datetime.now().astimezone(),
        parts=graph_parts(outline),
        boxes=outline.boxes,
        chart=error_chart(report.layers, worst),
        worst=worst,
        tradeoff=tradeoff_chart(points) if points else None,
        cards=sample_cards(report),
        scenes=sample_scenes(report),
        settings=setting_groups(job),
        style=style,
        script=script,
        # Only this very style sheet and script may run, and nothing may be fetched.
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; "
        f"script-src {_hash(script)}; base-uri 'none'; form-action 'none'",
    ).encode(errors="replace")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= formats.FILTERS
    return environment


def _asset(name: str) -> str:
    return (files("engine.analysis.html") / "templates" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
