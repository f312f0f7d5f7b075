"""Report, high precision and CPU for one layer, each stored where its job's tool looks for it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication

from engine.config.prototxt_marks import CPU, HIGH_PRECISION, REPORT, Toggle
from studio.config_settings import field_key
from studio.document import Document
from studio.worker.survey import Survey

_JOB_KEYS = {REPORT: "extra_outputs", HIGH_PRECISION: "wide_inputs", CPU: "cpu_layers"}
_CONFIG_KEY_ENDINGS = {
    REPORT: ("outDataNamesList",),
    HIGH_PRECISION: ("outputFeature16bitNamesList", "output_feature_16bit_names_list"),
    CPU: ("deny_list:layer_name",),
}


class Mark(NamedTuple):
    on: bool
    obstacle: str  # why it cannot be changed
    toggle: Callable[[], None]


def mark_of(document: Document, survey: Survey, layer: str, mark: str) -> Mark:
    if survey.prototxt is not None:
        found = _in_prototxt(document, survey, layer, mark)
    else:
        found = _in_list(document, survey, layer, mark)
    if mark == HIGH_PRECISION and not survey.has_16_bits and not found.on:
        obstacle = QCoreApplication.translate("marks", "{} has only 8 bits")
        return found._replace(obstacle=obstacle.format(survey.target))
    return found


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
    """A list may name a layer, or a tensor that it writes."""
    tensors, key = survey.tensors[layer], _config_key(document, mark)
    if mark == REPORT and set(tensors) <= set(survey.ends):
        obstacle = QCoreApplication.translate("marks", "it is an output already")
        return Mark(False, obstacle, lambda: None)
    if key and document.vendor:
        listed = document.vendor.config.in_force(key) or (survey.ends if mark == REPORT else ())
    else:
        listed = getattr(survey.job, _JOB_KEYS[mark])
    others = [name for name in listed if name != layer and name not in tensors]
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
    return next((f.key for f in fields if f.key.endswith(_CONFIG_KEY_ENDINGS[mark])), None)
