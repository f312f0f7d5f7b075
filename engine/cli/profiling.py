"""`npu-studio profile`: time and memory."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.console import Group

from engine.analysis.chips import TargetRow
from engine.cli.options import Invocation, Rest, Shown, source_command
from engine.cli.tables import table
from engine.events import counted
from engine.profile.figures import bandwidth, duration, latency, rounded, share, size
from engine.profile.result import Profile

_SLOWEST_SHOWN = 15


@source_command
@click.option("--all-targets", is_flag=True, help="Put the model on every target, side by side.")
def profile(call: Invocation, source: Path, rest: Rest, all_targets: bool) -> None:
    """Estimate time and memory from the compiled schedule.

    It writes a disassembly, a Chrome trace and a layer table. It needs no samples.
    """
    from engine import pipeline

    def results() -> Iterator[Shown]:
        for job in call.jobs(source, rest):
            if all_targets:
                yield pipeline.compare_targets(job), _side_by_side
            else:
                yield pipeline.profile_job(job, call.beside_output(job, "")), _laid_out

    call.show_each(source, results())


def _laid_out(result: Profile) -> Group:
    slowest = sorted(result.layers, key=lambda layer: -layer.ms)[:_SLOWEST_SHOWN]
    layers = [
        (
            layer.name,
            layer.kind + " (CPU)" * (layer.placement == "cpu"),
            duration(layer.ms),
            share(layer.ms / result.latency_ms),
            share(layer.mac_utilisation),
            size(layer.dram_bytes),
            layer.bound,
        )
        for layer in slowest
    ]
    memories = [
        (use.title, size(use.used_bytes), size(use.capacity_bytes) if use.capacity_bytes else "-")
        for use in result.memories
    ]
    headers = ["Layer", "Kind", ">Time", ">Share", ">MAC use", ">DRAM", "Bound by"]
    return Group(
        table(f"The {len(layers)} slowest of {len(result.layers)} layers", headers, layers),
        table("Memory", ["Level", ">Used", ">Capacity"], memories),
        *_totals(result),
    )


def _totals(result: Profile) -> list[str]:
    lines = [
        f"Latency on {result.target}: {latency(result.latency_range_ms)}.",
        f"About {rounded(result.frames_per_second)} frames a second, or "
        f"{rounded(result.pipelined_frames_per_second)} with the host's work on other cores.",
        f"DRAM: {size(result.dram_bytes)} a run, {bandwidth(result.dram_bandwidth)}.",
        f"{share(result.npu_mac_share)} of the MACs are on the NPU, "
        f"whose array is {share(result.mac_utilisation)} used.",
    ]
    if (batch := result.batch).size > 1:
        lines.append(
            f"In a batch of {batch.size}, each sample takes about {duration(batch.ms_per_sample)} "
            f"and {size(batch.dram_bytes_per_sample)} of DRAM traffic."
        )
    return [*lines, result.calibration]


def _side_by_side(rows: Sequence[TargetRow]) -> Group:
    headers = ["Target", "Fits", ">On NPU", ">Latency", ">Arena", ">Weights", ">SQNR dB"]
    cells = [
        (
            row.target,
            "yes" if row.vendor_accepts else f"no: {counted(row.errors, 'error')}",
            share(row.npu_mac_share or 0),
            latency(row.latency_range_ms),
            size(row.arena_bytes or 0),
            size(row.constants_bytes or 0),
            "-" if row.sqnr_db is None else f"{row.sqnr_db:.1f}",
        )
        for row in rows
        if row.latency_range_ms is not None
    ]
    failures = [f"{row.target}: {row.failure}" for row in rows if row.failure]
    return Group(table("In 8 bits on each target", headers, cells), *failures)
