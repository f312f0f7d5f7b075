"""What a node says at its right: its precision, and the overrides that the user gave it."""

from PySide6.QtCore import QCoreApplication

from engine.config.prototxt_marks import HIGH_PRECISION, REPORT
from studio import text
from studio.panels.graph.nodes import Node
from studio.state.document import Document
from studio.state.marks import WIDE_OUTPUT, ignores_precision_marks, is_listed, mark_of, range_of
from studio.worker.survey import Survey


def precision_of(node: Node, document: Document, run_is_current: bool) -> str:
    """The precision that it had in the last run, or else the one that its settings ask for."""
    survey, name = document.survey, node.box.name
    coding = node.layer.coding.partition(",")[0] if node.layer and run_is_current else ""
    if survey is None or node.is_crossing:
        return coding
    if node.box.layer is not None or name not in survey.tensors:
        return text.dotted(_range(node, survey) if run_is_current else "", coding)
    is_reported = mark_of(document, survey, name, REPORT).on
    reported = QCoreApplication.translate("precision", "reported") if is_reported else ""
    if node.reason is not None:
        return text.dotted(reported, QCoreApplication.translate("precision", "float"))
    narrow = coding or QCoreApplication.translate("precision", "8 bits")
    return text.dotted(reported, _range(node, survey), _width(name, document, survey) or narrow)


def _width(layer: str, document: Document, survey: Survey) -> str:
    if not survey.has_16_bits:
        return ""
    is_marked = mark_of(document, survey, layer, HIGH_PRECISION).on
    is_heeded = is_listed(survey, layer, HIGH_PRECISION) or not ignores_precision_marks(survey)
    reads, writes = is_marked and is_heeded, is_listed(survey, layer, WIDE_OUTPUT)
    if survey.job.precision == "16" or (reads and writes):
        return QCoreApplication.translate("precision", "16 bits")
    if reads:
        return QCoreApplication.translate("precision", "16 bits in")
    return QCoreApplication.translate("precision", "16 bits out") if writes else ""


def _range(node: Node, survey: Survey) -> str:
    ranges = (range_of(survey, name) for name in node.box.sources[::-1] if name in survey.tensors)
    return next((f"[{found[0]:.4g}, {found[1]:.4g}]" for found in ranges if found), "")
