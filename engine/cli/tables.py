"""Results laid out for a terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table

from engine.analysis.report import (
    Answers,
    Box,
    Check,
    Classification,
    Conversion,
    Error,
    Guess,
    LayerReport,
    Report,
    Said,
    Simulation,
)
from engine.analysis.verdicts import grouped, layers_in_words, verdicts_in_words
from engine.cli.diagnosis import findings_in_words
from engine.events import counted
from engine.net.tuning import Tuning
from engine.profile.figures import duration, latency

_SAMPLES_SHOWN = 10
_WORST_SHOWN = 5
_AGREEMENT = {
    "detection": "Same boxes as float: {:.1%}.",
    "segmentation": "Same pixels as float: {:.1%}.",
    "embedding": "Cosine to the float embedding: {:.4f}.",
    "picture": "PSNR against the float picture: {:.1f} dB.",
}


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


def check(result: Check) -> Group:
    rows = [
        (p.severity, layers_in_words([p, *alike]) or "-", str(p.line or "-"), p.message, p.fix)
        for p, *alike in grouped(result.problems)
    ]
    hint = f"These rows stand for {len(result.problems)} problems, which --json lists one by one."
    title = f"{Path(result.model).name} on {result.target}"
    headers = ["Severity", "Layer", ">Line", "Problem", "Fix"]
    verdicts = result.verdicts
    return Group(
        table(title, headers, rows) if rows else f"{title}: no problems.",
        *([hint] if len(rows) < len(result.problems) else []),
        f"Segments: {verdicts.npu_segments} on the NPU, {verdicts.cpu_segments} on the CPU.",
        verdicts_in_words(result.target, verdicts),
    )


def conversion(result: Conversion) -> str:
    return f"{result.compiled_file}\n{verdicts_in_words(result.target, result.verdicts)}"


def summary(report: Report) -> Group:
    if report.simulation:
        return simulation(report.simulation)
    measured = [layer for layer in report.layers if layer.alone and not layer.only_moves]
    worst = sorted(measured, key=lambda layer: layer.alone.sqnr_db if layer.alone else 0)
    parts: list[RenderableType] = [
        f"Wrote {report.compiled_file}. There are no samples to compare."
    ]
    if report.samples:
        parts = [
            _layers("Layers that lose most by themselves", worst[:_WORST_SHOWN]),
            _outputs(report),
        ]
    if report.classification:
        parts += _classes(report.classification)
    if report.answers:
        parts += _answers(report.answers)
    if report.tuning:
        parts += [*_steps(report.tuning), *_points(report.tuning)]
    if report.findings:
        parts.append(findings_in_words(report.findings))
    if report.profile:
        parts.append(f"Estimated latency: {latency(report.profile.latency_range_ms)}.")
    if report.verdicts:
        parts.append(verdicts_in_words(report.target, report.verdicts))
    return Group(*parts)


def comparison(report: Report) -> Group:
    return Group(_layers("Layers against float", report.layers), _outputs(report))


def simulation(result: Simulation) -> Group:
    if result.answers:
        return Group(f"Simulated on {result.target}.", *_answers(result.answers))
    rows = [
        (s.name, _guesses(s.top) if s.top else s.file or result.raw_output or "-")
        for s in result.samples
    ]
    listing = table(f"Simulated on {result.target}", ["Sample", "Result"], rows)
    if result.top1 is None:
        return Group(listing)
    return Group(listing, f"Top-1: {result.top1:.1%}. Top-5: {result.top5:.1%}.")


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
    title = f"Outputs on {report.target}, {counted(len(report.samples), 'sample')}"
    rows = [[name, *_error(error)] for name, error in report.outputs.items()]
    return table(title, ["Output", ">Cosine", ">SQNR dB", ">Largest error"], rows)


def _steps(tuning: Tuning) -> list[RenderableType]:
    rows = [
        (t.step, f"{t.after_db:.1f}", f"{t.gain_db:+.1f}", "kept" if t.kept else "left out")
        for t in tuning.trials
    ]
    title = f"Steps tried, judged on {counted(tuning.held_out, 'sample')}"
    return [table(title, ["Step", ">SQNR dB", ">Gain dB", "Verdict"], rows)] if rows else []


def _points(tuning: Tuning) -> list[RenderableType]:
    headers = [">16-bit layers", ">Latency", ">Budget", ">SQNR dB", "Verdict"]
    rows = [
        (
            str(len(p.layers)),
            duration(p.latency_ms),
            f"{p.budget:.2f}",
            f"{p.sqnr_db:.1f}",
            "chosen" * p.chosen,
        )
        for p in tuning.points
    ]
    hint = "For another point, give its budget: --set latency_budget=BUDGET."
    return [table("Accuracy against latency", headers, rows), hint] if rows else []


def _guesses(guesses: Sequence[Guess | Box]) -> str:
    return ", ".join(f"{guess.label.split(',')[0]} {guess.score:.3g}" for guess in guesses)


def _said(said: Said) -> str:
    found = said.boxes or said.areas or said.similar[:1]
    more = f" and {len(found) - _WORST_SHOWN} more" if len(found) > _WORST_SHOWN else ""
    return _guesses(found[:_WORST_SHOWN]) + more or "-"


def _answers(result: Answers) -> list[RenderableType]:
    shown, parts = result.samples[:_SAMPLES_SHOWN], list[RenderableType]()
    if result.task != "picture":
        headers = ["Sample", *["Float"] * (result.agreement is not None), "Quantized"]
        rows = [(s.name, *map(_said, filter(None, (s.reference, s.quantized)))) for s in shown]
        what = {"detection": "Boxes", "segmentation": "Areas"}.get(result.task, "Most similar")
        title = f"{what}, for {len(shown)} of the {counted(len(result.samples), 'sample')}"
        parts.append(table(title, headers, rows))
    if result.agreement is not None:
        parts.append(_AGREEMENT[result.task].format(result.agreement))
    if drawn := result.samples[0].drawn:
        parts.append(f"The pictures are in {Path(drawn).parent}.")
    return parts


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
    title = f"Classes of {len(shown)} of the {counted(len(result.predictions), 'sample')}"
    verdict = f"Same top class as float: {result.agreement:.1%}."
    if result.float_top1 is not None and result.quantized_top1 is not None:
        verdict += f" Top-1: {result.float_top1:.1%} float, {result.quantized_top1:.1%} quantized."
    return [table(title, ["Sample", "Label", "Float", "Quantized top 5"], rows), verdict]
