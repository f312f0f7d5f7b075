"""The graph with its three views, its tools and its legend."""

from enum import IntEnum
from functools import cache
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.analysis.layout.blocks import Repeat
from studio.panels.graph.canvas import ZOOM_STEP, Canvas
from studio.panels.graph.color_bar import ColorBar
from studio.panels.graph.coloring import Coloring, color
from studio.panels.graph.exporting import export
from studio.panels.graph.menu import LayerMenu
from studio.panels.graph.minimap import Minimap
from studio.panels.graph.nodes import Node, kin_of, nodes_of
from studio.panels.graph.precision import precision_of
from studio.panels.graph.search import Search
from studio.panels.graph.sheet import Sheet
from studio.state.document import Document, Stage
from studio.state.result import Advice
from studio.widgets.basics import Notice, Pages, Segments, bar, column, frame, row, tool_button
from studio.worker.collection import uncollected
from studio.worker.layout import Drawing


class View(IntEnum):
    SOURCE, OPTIMIZED, COMPILED = range(3)


class GraphPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._selection = document, document.selection
        self.menu: LayerMenu | None = None
        self._drawn: View | None = None
        self._is_due = False  # a drawing arrived while the panel was out of view
        self._drawing: Drawing | None = None
        self._nodes: list[Node] = []  # those that are folded away too
        self._picked: Node | None = None  # in any view; it says more than the selected layer
        self._folded: dict[View, set[Repeat]] = {view: set() for view in View}
        self.canvas, self.search, self.colors = Canvas(), Search(), ColorBar()
        self.measure, self.minimap = self.colors.measure, Minimap(self.canvas)
        self.notice = Notice("error")
        self.pages = Pages("graph", frame(row(self.canvas, self.minimap, gap=0)))
        self.stage = Segments(
            (self.tr("Source"), self.tr("The layers as the model file states them")),
            (
                self.tr("Optimized"),
                self.tr("After folding and simplifying, shared between the NPU and the CPU"),
            ),
            (self.tr("Compiled"), self.tr("The quantized layers of the last run (F5)")),
        )
        self.setLayout(column(self._tools(), self.notice, self.pages, self.colors, gap=0))

        self.stage.chosen.connect(lambda _: self._draw())
        self.colors.changed.connect(self._color)
        self.canvas.fold_asked.connect(self._fold_current)
        self.canvas.picked.connect(self._pick)
        self.canvas.menu_wanted.connect(self._open_menu)
        self.canvas.fold_wanted.connect(self._toggle_fold)
        self.search.changed.connect(self._mark_matches)
        self.search.went_to.connect(self._go_to)
        self.search.left.connect(self.canvas.setFocus)
        document.job_changed.connect(self._forget)
        document.drawing_changed.connect(self._follow_drawing)
        self._selection.layer_changed.connect(self._follow_selection)
        shortcut = QShortcut(QKeySequence("Ctrl+F"), self, self.search.begin)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._follow_drawing(Stage.CONVERTED)

    @property
    def view(self) -> View:
        return View(self.stage.index)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._is_due:
            self._draw()

    def _tools(self) -> QWidget:
        canvas = self.canvas
        self.fit_button = tool_button("fit", self.tr("Fit the whole graph"), canvas.fit)
        self.fold_button = tool_button(
            "fold", self.tr("Fold or unfold all repeated blocks (Space for one)"), self._fold_all
        )
        self.export_button = tool_button(
            "download", self.tr("Export this view as SVG or PNG"), self.ask_to_export
        )
        buttons = row(
            self.fold_button,
            tool_button(
                "zoom-out",
                self.tr("Zoom out (Ctrl+wheel)"),
                lambda: canvas.set_zoom(canvas.zoom / ZOOM_STEP),
            ),
            tool_button(
                "zoom-in",
                self.tr("Zoom in (Ctrl+wheel)"),
                lambda: canvas.set_zoom(canvas.zoom * ZOOM_STEP),
            ),
            tool_button("actual-size", self.tr("Actual size"), lambda: canvas.set_zoom(1)),
            self.fit_button,
            self.export_button,
            gap=0,
        )
        return bar(self.stage, self.search, None, buttons)

    def reveal(self, layer: str) -> None:
        if self.view is not View.SOURCE:
            self.stage.choose(View.SOURCE)
            self._draw()
        named = [n for n in self._nodes if n.box.name == layer and n.box.role != "output"]
        if named:
            self._go_to(named[-1])

    def ask_to_export(self) -> None:
        if self._is_due:
            self._draw()
        if self._drawing is None:
            return
        start = self._document.folder / f"graph-{self.view.name.lower()}.svg"
        name, kind = QFileDialog.getSaveFileName(
            self, self.tr("Export the graph"), str(start), "SVG (*.svg);;PNG (*.png)"
        )
        if name:
            self.export(Path(name if Path(name).suffix else f"{name}.{kind[:3].lower()}"))

    def export(self, path: Path) -> None:
        assert self.canvas.sheet
        with self._document.reporting():
            export(path, self.canvas.sheet, self.canvas.artist, self.colors.legend.key)

    # Drawing.

    def _forget(self) -> None:
        self._picked = None
        for folded in self._folded.values():
            folded.clear()

    def _drawings(self) -> dict[View, Drawing | Advice]:
        drawings, survey = self._document.drawings, self._document.survey
        found = {View.SOURCE: drawings[Stage.SOURCE]}
        if survey and survey.optimized:
            found[View.OPTIMIZED] = survey.optimized
        if Stage.CONVERTED in drawings:
            found[View.COMPILED] = drawings[Stage.CONVERTED]
        return found

    def _follow_drawing(self, stage: Stage) -> None:
        if stage is Stage.CONVERTED:
            self.stage.choose(View.COMPILED)
            self.colors.offer(self._document.report)
        if stage is Stage.CONVERTED or self.view is not View.COMPILED:
            self._draw(in_view_only=True)
        else:
            self._follow_survey()
            self.canvas.restyle()

    def _follow_survey(self) -> None:
        drawings, survey = self._drawings(), self._document.survey
        for view in View:
            self.stage.buttons[view].setEnabled(view in drawings)
        boxes = survey.drawing.outline.boxes if survey else ()
        self.canvas.artist.source_types = {b.name: b.kind for b in boxes if b.role == "source"}

    @uncollected()
    def _draw(self, *, in_view_only: bool = False) -> None:
        document, drawings = self._document, self._drawings()
        if self.view not in drawings:
            self.stage.choose(View.SOURCE)
        drawing, survey = drawings[self.view], document.survey
        self._follow_survey()
        is_bare = bool(survey and survey.is_broken and self.view is View.SOURCE)
        bare = self.tr("This model cannot be imported, so only its wiring is drawn. See Problems.")
        self.notice.tell(bare if is_bare else "")
        self.colors.setVisible(not isinstance(drawing, Advice) and not is_bare)
        self.export_button.setEnabled(not isinstance(drawing, Advice))
        self.fold_button.setEnabled(not isinstance(drawing, Advice) and bool(drawing.repeats))
        self._is_due = in_view_only and not self.isVisible()
        if isinstance(drawing, Advice):
            self._drawn, self._drawing, self._nodes = None, None, []
            self.search.look_in([], {})
            self.pages.show_advice(*drawing)
            return
        if self._is_due:
            return
        self.pages.show_content()
        self._drawing, self._nodes = drawing, nodes_of(drawing, () if is_bare else document.layers)
        self._folded[self.view] &= set(drawing.repeats)
        is_fresh = self.view is View.COMPILED or not document.is_stale
        self.canvas.artist.precision = cache(lambda node: precision_of(node, document, is_fresh))
        self.search.look_in(self._nodes, self.canvas.artist.source_types)
        is_new = self.view is not self._drawn
        self._drawn = self.view
        self._arrange(keep_view=not is_new)
        if is_new and not self.canvas.current:
            self.canvas.highlight([node for node in self._nodes if node.has_error and is_bare])
        self.canvas.highlight([node for node in self.canvas.boxes if node.highlighted], is_new)

    def _arrange(self, keep_view: bool = True) -> None:
        assert self._drawing
        self.canvas.draw(Sheet(self._drawing, self._nodes, self._folded[self.view]), keep_view)
        self._color()
        self._mark_matches()
        self.canvas.highlight(self._selected(), follow=False)

    def _color(self) -> None:
        nodes, by, legend = self.canvas.boxes, self.colors.coloring, self.colors.legend
        if self.notice.isHidden():
            legend.key = color(nodes, by, self._document.report, alone=bool(self.measure.index))
        else:  # nothing is known of a model that cannot be imported
            legend.key = None
        legend.update()
        has_cpu = any(node.reason is not None for node in nodes)
        self.canvas.artist.shows_regions = has_cpu and by is Coloring.PLACEMENT
        self.canvas.restyle()

    def _mark_matches(self) -> None:
        if sheet := self.canvas.sheet:
            found = {sheet.stand_in[node] for node in self.search.matches}
            for node in sheet.nodes:
                node.found = node in found
            self.canvas.restyle()

    # Folding.

    def _toggle_fold(self, repeat: Repeat) -> None:
        self._folded[self.view] ^= {repeat}
        top = self.canvas.visible_area.top()
        self._arrange()
        assert self.canvas.sheet
        first = self.canvas.sheet.stand_in[self._nodes[repeat.boxes[0]]]
        if first.area.top() < top:
            self.canvas.centerOn(first)

    def _fold_current(self) -> None:
        if self._drawing and (node := self.canvas.current):
            index = self._nodes.index(node.members[0] if node.members else node)
            for repeat in self._drawing.repeats:
                if index in repeat.boxes:
                    self._toggle_fold(repeat)

    def _fold_all(self) -> None:
        if self._drawing:
            self._folded[self.view] = set(() if self._folded[self.view] else self._drawing.repeats)
            self._arrange()
            self.canvas.highlight(self._selected())

    # Selecting.

    def _selected(self) -> list[Node]:
        if self._picked:
            return kin_of(self._picked, self._nodes)
        index = self._selection.layer
        return [node for node in self._nodes if node.layer and node.layer.index == index]

    def _pick(self, node: Node) -> None:
        chosen = node.members[-1] if node.members else node
        self._selection.select_layer(chosen.layer.index if chosen.layer else None)
        self._picked = chosen
        self.canvas.highlight([node])

    def _follow_selection(self) -> None:
        self._picked = None
        self.canvas.highlight(self._selected())

    def _go_to(self, node: Node) -> None:
        assert self.canvas.sheet
        if repeat := self.canvas.sheet.stand_in[node].repeat:
            self._toggle_fold(repeat)
        self._pick(node)
        self.canvas.reveal(node)

    def _open_menu(self, node: Node, place: QPoint) -> None:
        if not node.box.sources or node.is_crossing:
            return
        if self.menu:
            self.menu.deleteLater()
        layer = node.box.name if node.box.name in node.box.sources else node.box.sources[0]
        self.menu = LayerMenu(self._document, layer, self)
        if self.view is View.COMPILED:  # which changes only with the next run
            self.menu.triggered.connect(lambda _: self.reveal(layer))
        self.menu.popup(place)
