"""A sweep's rows as CSV, JSON and HTML."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import msgspec

from engine.analysis.html.filling import filled
from engine.bench.row import STEM, Row, Sweep
from engine.evaluation import wording
from engine.files import write_atomically
from engine.profile import figures
from engine.profile.exports import as_text

CSV_COLUMNS = (
    "job", "model", "target", "precision", "status", "task", "samples", "labelled",
    "metric", "float", "quantized", "difference", "difference_low", "difference_high",
    "agreement_metric", "agreement", "changed_count", "vendor_accepts", "npu_mac_share",
    "latency_ms", "latency_low_ms", "latency_high_ms", "arena_bytes", "constants_bytes",
    "dram_bytes", "reason",
)  # fmt: skip


def write_tables(rows: Sequence[Row], folder: Path) -> None:
    write_atomically(folder / f"{STEM}.csv", _csv(rows))
    page = filled("sweep.html", rows=rows, wording=wording, figures=figures)
    write_atomically(folder / f"{STEM}.html", page)
    content = msgspec.json.encode(Sweep(rows=list(rows)))
    write_atomically(folder / f"{STEM}.json", msgspec.json.format(content))


def _csv(rows: Sequence[Row]) -> bytes:
    """With a byte-order mark, by which spreadsheets know UTF-8."""
    text = io.StringIO()
    writer = csv.DictWriter(text, CSV_COLUMNS, extrasaction="ignore")
    writer.writeheader()
    for row in rows:
        cells = _flat(row).items()
        writer.writerow({key: as_text(v) if isinstance(v, str) else v for key, v in cells})
    return text.getvalue().encode("utf_8_sig", errors="replace")


def _flat(row: Row) -> dict[str, object]:
    name, metric = row.main_metric
    pairs = {
        ("metric", "difference"): (name, metric.difference),
        ("float", "quantized"): (metric.reference, metric.quantized),
        ("difference_low", "difference_high"): metric.interval,
        ("agreement_metric", "agreement"): row.main_agreement,
        ("latency_low_ms", "latency_high_ms"): row.latency_range_ms,
    }
    cells = msgspec.structs.asdict(row)
    for keys, values in pairs.items():
        cells.update(zip(keys, values or (None, None), strict=True))
    return cells
