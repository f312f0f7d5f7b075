"""What goes into a run's report."""

from datetime import datetime
from pathlib import Path

from engine.analysis.diagram import Outline
from engine.analysis.html.chart import error_chart, worst_layers
from engine.analysis.html.filling import filled
from engine.analysis.html.graph import graph_parts
from engine.analysis.html.samples import sample_cards, sample_scenes
from engine.analysis.html.settings import setting_groups
from engine.analysis.html.tradeoff import tradeoff_chart
from engine.analysis.report import Report
from engine.config.job import Job


def render_report(report: Report, outline: Outline, job: Job) -> bytes:
    worst = worst_layers(report.layers)
    points = report.tuning.points if report.tuning else ()
    return filled(
        "report.html",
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
    )
