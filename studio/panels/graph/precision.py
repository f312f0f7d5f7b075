"""The precision that a node had in the last run, or else the one that its settings ask for."""

from PySide6.QtCore import QCoreApplication

from engine.config.prototxt_marks import HIGH_PRECISION, REPORT
from studio import text
from studio.document import Document
from studio.marks import ignores_precision_marks, mark_of
from studio.panels.graph.nodes import Node


def precision_of(node: Node, document: Document, run_is_current: bool) -> str:
    survey, name = document.survey, node.box.name
    coding = node.layer.coding.partition(",")[0] if node.layer and run_is_current else ""
    if node.box.layer is not None or survey is None or name not in survey.tensors:
        return coding
    is_marked = mark_of(document, survey, name, HIGH_PRECISION).on
    is_wide = survey.job.precision == "16" or (is_marked and not ignores_precision_marks(survey))
    if node.reason is not None:
        coding = QCoreApplication.translate("precision", "float")
    elif is_wide and survey.has_16_bits:
        coding = QCoreApplication.translate("precision", "16 bits")
    is_reported = mark_of(document, survey, name, REPORT).on
    return text.dotted(
        QCoreApplication.translate("precision", "reported") if is_reported else "",
        coding or QCoreApplication.translate("precision", "8 bits"),
    )
