"""Users' names stay text wherever Qt or a spreadsheet would read something into them."""

import csv
import io
from xml.etree import ElementTree

import onnx
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QTextDocumentFragment
from PySide6.QtGui import Qt as GuiQt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QLabel,
    QMessageBox,
    QTreeWidgetItemIterator,
    QWidget,
)

from engine.examples import copy_example
from studio.dialogs.export.dialog import ExportDialog
from studio.dialogs.new_project.dialog import NewProjectDialog
from studio.panels.graph.menu import LayerMenu
from studio.widgets.basics import ask
from studio.widgets.tables import Table

NAME = "=CMD()<b>&x<script>"
SIGN = "=CMD()"  # which survives any misreading of the rest


def hostile_project():
    folder = copy_example("fashion_onnx")
    model = onnx.load(folder / "fashion.onnx")
    for number, node in enumerate(model.graph.node):
        node.name = f"{NAME}{number}"
    model.graph.node[-1].output[0] = model.graph.output[0].name = NAME
    onnx.save(model, folder / "fashion.onnx")
    (folder / "labels.txt").write_text("".join(f"{NAME}{number}\n" for number in range(10)))
    return folder


def as_shown(tip):
    return QTextDocumentFragment.fromHtml(tip).toPlainText() if GuiQt.mightBeRichText(tip) else tip


def tooltips(window):
    yield from (each.toolTip() for each in window.findChildren(QWidget))
    yield from (node.toolTip() for node in window.workspace.graph.canvas.boxes)
    yield from (item.value().toolTip(0) for item in QTreeWidgetItemIterator(window.workspace.tree))
    for view in window.findChildren(QAbstractItemView):
        model = view.model()
        for row in range(min(model.rowCount(), 30)):
            for column in range(model.columnCount() if isinstance(view, Table) else 1):
                yield model.index(row, column).data(Qt.ItemDataRole.ToolTipRole) or ""


def test_names_stay_text_in_every_view_dialog_and_copy(user, tmp_path):
    window, document = user.window, user.document
    window.open_project(hostile_project())
    document.set_values({"target": "nvdla-small", "sample_count": 2, "scale": 1}, NAME)
    user.run()
    assert not user.notice and document.report.findings
    for view in (*user.panels.tabs.all, user.panels.tabs.graph):
        user.show(view)
        user.settle()
    LayerMenu(document, f"{NAME}0", window)
    document.set_values({"name": NAME}, NAME)
    export = ExportDialog(window, document, user.runner)
    wizard = NewProjectDialog(window, document.job().model)
    user.wait(lambda: NAME in wizard.facts.text())
    for dialog in (export, wizard):
        dialog.reject()
    assert NAME in export.heading.text()

    def is_plain(box):
        assert NAME in box.text() and box.textFormat() == Qt.TextFormat.PlainText

    with user.in_dialog(is_plain):
        ask(window, NAME, QMessageBox.StandardButton.Close)

    labels = [label for label in window.findChildren(QLabel) if SIGN in label.text()]
    assert len(labels) > 3 and {x.textFormat() for x in labels} == {Qt.TextFormat.PlainText}
    tips = [as_shown(tip) for tip in (*tooltips(window), window.undo_action.toolTip())]
    assert sum(NAME in tip for tip in tips) > 50
    assert [tip for tip in tips if tip.count(SIGN) != tip.count(NAME)] == []
    titled = (*window.findChildren(QAction), *window.findChildren(QAbstractButton))
    titles = [each.text() for each in titled if SIGN in each.text()]
    assert len(titles) > 2 and [t for t in titles if "&x" in t.replace("&&", "")] == []

    cells = []
    user.panels.log.level.buttons[3].click()
    tables = [table.copy_all for table in window.findChildren(Table)]
    for copy in (*tables, user.panels.log.view.copy):
        copy()
        rows = csv.reader(io.StringIO(QApplication.clipboard().text()), csv.excel_tab)
        cells += [cell for row in rows for cell in row]
    assert f"'{NAME}" in cells and [cell for cell in cells if cell.startswith("=")] == []

    user.panels.graph.export(tmp_path / "graph.svg")
    drawn = list(ElementTree.parse(tmp_path / "graph.svg").iter())
    assert any(NAME in (element.text or "") for element in drawn)
    assert not any(element.tag.endswith(("}script", "}b")) for element in drawn)
