"""One layer's marks and range, each stored where its job's tool looks for it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication

from engine.config.prototxt_marks import CPU, HIGH_PRECISION, REPORT, Toggle
from engine.config.quantization import parse_range
from studio.state.config_settings import field_key
from studio.state.document import Document
from studio.worker.survey import Survey

Range = tuple[float, float]

WIDE_OUTPUT = "wide output"  # a mark that no prototxt can hold
_JOB_KEYS = {
    REPORT: "extra_outputs",
    HIGH_PRECISION: "wide_inputs",
    WIDE_OUTPUT: "wide_outputs",
    CPU: "cpu_layers",
}
_CONFIG_KEY_ENDINGS = {
    REPORT: ("outDataNamesList",),
    WIDE_OUTPUT: ("outputFeature16bitNamesList", "output_feature_16bit_names_list"),
    CPU: ("deny_list:layer_name",),
}


class Mark(NamedTuple):
    on: bool
    obstacle: str  # why it cannot be changed
    toggle: Callable[[], None]


def mark_of(document: Document, survey: Survey, layer: str, mark: str) -> Mark:
    if survey.prototxt is not None and mark != WIDE_OUTPUT and not is_listed(survey, layer, mark):
        found = _in_prototxt(document, survey, layer, mark)
    else:
        found = _in_list(document, survey, layer, mark)
    if mark in (HIGH_PRECISION, WIDE_OUTPUT) and not survey.has_16_bits and not found.on:
        obstacle = QCoreApplication.translate("marks", "{} has only 8 bits")
        return found._replace(obstacle=obstacle.format(survey.target))
    return found


def is_listed(survey: Survey, layer: str, mark: str) -> bool:
    return any(_stands_for(survey, name, layer) for name in getattr(survey.job, _JOB_KEYS[mark]))


def width_marks(document: Document, survey: Survey, layer: str) -> list[str]:
    """Those that the job's tool understands, and any other that the layer has."""
    if survey.prototxt is None and not _config_key(document, WIDE_OUTPUT):
        return [HIGH_PRECISION, WIDE_OUTPUT]
    own = WIDE_OUTPUT if survey.prototxt is None else HIGH_PRECISION
    return [m for m in (HIGH_PRECISION, WIDE_OUTPUT) if m == own or is_listed(survey, layer, m)]


def range_of(survey: Survey, layer: str) -> Range | None:
    ranges = map(parse_range, reversed(survey.job.ranges))
    return next(
        ((low, high) for name, low, high in ranges if _stands_for(survey, name, layer)), None
    )


def set_range(document: Document, survey: Survey, layer: str, wanted: Range | None) -> None:
    """None leaves the range to calibration again."""
    ranges = [r for r in survey.job.ranges if not _stands_for(survey, parse_range(r)[0], layer)]
    if wanted:
        ranges.append(f"{layer}={wanted[0]:.9g}:{wanted[1]:.9g}")
    document.set_values({"ranges": ranges or None}, QCoreApplication.translate("marks", "a range"))


def _stands_for(survey: Survey, name: str, layer: str) -> bool:
    """A list may name a layer, or a tensor that it writes."""
    return name == layer or name in survey.tensors[layer]


def ignores_precision_marks(survey: Survey) -> bool:
    return survey.prototxt is not None and survey.job.precision == "8"


def heed_precision_marks(document: Document) -> None:
    vendor = document.vendor
    if vendor and vendor.config.dialect.find("compile_mode") and not document.text("precision"):
        vendor.set_text(field_key("compile_mode"), "2")
    else:
        document.set_value("precision", "marked")


def _in_prototxt(document: Document, survey: Survey, layer: str, mark: str) -> Mark:
    unnamed = QCoreApplication.translate("marks", "it has no name of its own")
    toggle = survey.toggles.get(layer, {}).get(mark, Toggle(False, obstacle=unnamed))
    return Mark(toggle.on, toggle.obstacle, partial(document.edit_prototxt, survey, toggle))


def _in_list(document: Document, survey: Survey, layer: str, mark: str) -> Mark:
    tensors = survey.tensors[layer]
    # The project's setting stands in for the config's.
    is_the_jobs = document.project is None or document.text(_JOB_KEYS[mark])
    key = None if is_the_jobs else _config_key(document, mark)
    if mark == REPORT and set(tensors) <= set(survey.ends):
        obstacle = QCoreApplication.translate("marks", "it is an output already")
        return Mark(False, obstacle, lambda: None)
    if key and document.vendor:
        listed = document.vendor.config.in_force(key) or (survey.ends if mark == REPORT else ())
    else:
        listed = getattr(survey.job, _JOB_KEYS[mark])
    others = [name for name in listed if not _stands_for(survey, name, layer)]
    on = len(others) < len(listed)
    # TI's lists take tensors. One that is overwritten in place has no name in the user's file.
    by_tensor = key and mark != CPU and tensors and "@" not in tensors[0]
    names = others if on else [*others, tensors[0] if by_tensor else layer]

    def toggle() -> None:
        if key and document.vendor:
            document.vendor.set_text(field_key(key), ", ".join(names))
        else:
            document.set_value(_JOB_KEYS[mark], names or None)

    return Mark(on, "", toggle)


def _config_key(document: Document, mark: str) -> str | None:
    fields = document.vendor.config.dialect.fields if document.vendor else ()
    endings = _CONFIG_KEY_ENDINGS.get(mark, ())
    return next((field.key for field in fields if field.key.endswith(endings)), None)
