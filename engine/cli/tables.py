"""Results laid out for a terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table

from engine.analysis.report import Classification, Error, Guess, LayerReport, Report

if TYPE_CHECKING:
    from engine.pipeline.simulating import Simulation

_SAMPLES_SHOWN = 10
_WORST_SHOWN = 5


def table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """A header that starts with ">" heads a column of numbers."""
    columns = [
        Column(text.lstrip(">"), justify="right" if text[0] == ">" else "left", overflow="fold")
        for text in headers
    ]
    result = Table(
        *columns, title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD
    )
    for row in rows:
        result.add_row(*row)
    return result


def summary(report: Report) -> Group:
    measured = [layer for layer in report.layers if layer.alone]
    worst = sorted(measured, key=lambda layer: layer.alone.sqnr_db if layer.alone else 0)
    parts: list[RenderableType] = [
        _layers("Layers that lose most by themselves", worst[:_WORST_SHOWN]),
        _outputs(report),
    ]
    if report.classification:
        parts += _classes(report.classification)
    return Group(*parts)


def comparison(report: Report) -> Group:
    return Group(_layers("Layers against float", report.layers), _outputs(report))


def simulation(result: "Simulation") -> Table:
    rows = [(s.name, _guesses(s.top) if s.top else s.file) for s in result.samples]
    return table(f"Simulated on {result.target}", ["Sample", "Result"], rows)


def targets(listed: list[dict[str, Any]]) -> Table:
    rows = [
        (t["name"], t["arithmetic"], ", ".join(map(str, t["precisions"])), t["description"])
        for t in listed
    ]
    return table("Targets", ["Name", "Arithmetic", "Bits", "Description"], rows)


def _error(error: Error | None) -> list[str]:
    if error is None:
        return ["-"] * 3
    return [f"{error.cosine:.5f}", f"{error.sqnr_db:.1f}", f"{error.largest_error:.3g}"]


def _layers(title: str, layers: Sequence[LayerReport]) -> Table:
    measures = [">Cosine", ">SQNR dB", ">Largest"]
    headers = ["Layer", "Kind", *measures, *(f"{measure}\nalone" for measure in measures)]
    rows = [
        [
            layer.name,
            layer.kind + " (CPU)" * (layer.placement == "cpu"),
            *_error(layer.accumulated),
            *_error(layer.alone),
        ]
        for layer in layers
    ]
    return table(title, headers, rows)


def _outputs(report: Report) -> Table:
    title = f"Outputs on {report.target}, {len(report.samples)} samples"
    rows = [[name, *_error(error)] for name, error in report.outputs.items()]
    return table(title, ["Output", ">Cosine", ">SQNR dB", ">Largest error"], rows)


def _guesses(guesses: Sequence[Guess]) -> str:
    return ", ".join(f"{guess.label.split(',')[0]} {guess.score:.3g}" for guess in guesses)


def _classes(result: Classification) -> list[RenderableType]:
    shown = result.predictions[:_SAMPLES_SHOWN]
    rows = [
        (
            p.sample,
            (p.expected_label or "-").split(",")[0],
            _guesses(p.reference[:1]),
            _guesses(p.quantized),
        )
        for p in shown
    ]
    title = f"Classes of {len(shown)} of the {len(result.predictions)} samples"
    verdict = f"Same top class as float: {result.agreement:.1%}."
    if result.float_top1 is not None and result.quantized_top1 is not None:
        verdict += f" Top-1: {result.float_top1:.1%} float, {result.quantized_top1:.1%} quantized."
    return [table(title, ["Sample", "Label", "Float", "Quantized top 5"], rows), verdict]
