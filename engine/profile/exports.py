"""The estimate in the formats of other tools."""

import csv
import io
import unicodedata
from typing import Any

import msgspec

from engine.profile.result import ENGINE_TITLES, Profile, Timeline

_TIDL_COLUMNS = [
    *("lyrNum", "LyrType", "procTime(us)", "LayerCycles", "kernelOnlyCycles"),
    "IOcyles",  # so spelt by TI, and so looked for by its scripts
    *("inVol(KB)", "outVol(KB)", "wtVol(KB)", "srcMem-IN", "dstMem-OUT", "srcMem-WT", "name"),
]


def chrome_trace(profile: Profile, timeline: Timeline) -> bytes:
    """Trace Event JSON, for Perfetto or chrome://tracing, with a track for each engine."""
    tracks = {engine: number for number, engine in enumerate(ENGINE_TITLES, 1)}
    events: list[dict[str, Any]] = [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": profile.target}}
    ]
    events += [
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": tracks[engine], "args": {"name": title}}
        for engine, title in ENGINE_TITLES.items()
    ]
    events += [
        {
            "ph": "X",
            "name": profile.layers[span.layer].name,
            "cat": profile.layers[span.layer].kind,
            "pid": 1,
            "tid": tracks[span.engine],
            "ts": span.start_ms * 1e3,
            "dur": (span.end_ms - span.start_ms) * 1e3,
            "args": {"layer": span.layer, "instruction": span.instruction},
        }
        for span in timeline.spans
    ]
    return msgspec.json.encode({"traceEvents": events, "displayTimeUnit": "ms"})


def tidl_performance_csv(profile: Profile) -> str:
    """Our estimate under those of TI's column names that are public and that it can fill."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_TIDL_COLUMNS)
    for layer in profile.layers:
        sizes = (layer.input_bytes, layer.output_bytes, layer.weight_bytes)
        memories = (layer.input_memory, layer.memory, "DRAM" if layer.weight_bytes else "")
        writer.writerow(
            [
                *(layer.index, as_text(layer.kind), f"{layer.ms * 1e3:.2f}"),
                *(layer.cycles, layer.compute_cycles, layer.transfer_cycles),
                *(f"{size / 1024:.2f}" for size in sizes),
                *("DDR" if memory == "DRAM" else as_text(memory) for memory in memories),
                as_text(layer.name),
            ]
        )
    writer.writerow([f"Total Network Time (us) = {profile.latency_ms * 1e3:.2f}"])
    writer.writerow([f"DDR BW (Mega Bytes) : Total = {profile.dram_bytes / 1e6:.3f}"])
    return text.getvalue()


def as_text(name: str) -> str:
    """On one line, and with an apostrophe where a spreadsheet would see a formula."""
    name = " ".join(name.split())
    first = unicodedata.normalize("NFKC", name[:1])  # full-width signs start one too
    return f"'{name}" if first in ("=", "+", "-", "@") else name
