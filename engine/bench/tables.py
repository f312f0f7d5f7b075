"""A sweep's rows as CSV, JSON and HTML."""

import base64
import csv
import hashlib
import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
import msgspec

from engine.analysis.html.formats import FILTERS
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
    write_atomically(folder / f"{STEM}.html", _html(rows))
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


def _html(rows: Sequence[Row]) -> bytes:
    return _page().render(rows=rows).encode(errors="replace")


@cache
def _page() -> jinja2.Template:
    """In the look of a run's report. Jinja escapes every value, so users' names stay text."""
    folders = Path(__file__).parent, Path(__file__).parents[1] / "analysis" / "html" / "templates"
    style, script = ((folders[1] / n).read_text("utf-8") for n in ("report.css", "sorting.js"))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= FILTERS
    environment.filters["digest"] = _digest
    values = {"style": style, "script": script, "wording": wording, "figures": figures}
    return environment.get_template("table.html", globals=values)


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
