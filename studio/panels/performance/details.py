"""The lower half of the Performance tab. What it shows is fetched when it comes into view."""

from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QStackedWidget, QWidget

from engine.profile.result import Estimate, Profile
from studio import theme
from studio.panels.performance import tasks
from studio.panels.performance.basis import Basis
from studio.panels.performance.chart import TimeWindow
from studio.panels.performance.memory_map import MemoryChart, mapped_memories
from studio.panels.performance.timeline import TimelineChart
from studio.state.document import Document
from studio.text import translated
from studio.widgets.basics import CENTER, Segments, bar, column, frame, label, row, tool_button
from studio.worker.messages import Failed
from studio.worker.supervisor import Request, Worker

BUTTON_ZOOM_STEPS = 2
LAYER_MARGIN = 0.15  # of a layer's time, left on each side when zooming to it


class View(IntEnum):
    TIMELINE = 0
    MEMORY = 1
    INSTRUCTIONS = 2
    BASIS = 3


class Details(QWidget):
    def __init__(self, document: Document, simulator: Worker, export: QWidget) -> None:
        super().__init__()
        self._document, self._selection, self._simulator = document, document.selection, simulator
        self._profile: Profile | None = None
        self._estimate: Estimate | None = None
        self._listed_layer: int | None = None
        self._request: Request | None = None

        self.time = TimeWindow(self)
        self.timeline = TimelineChart(self.time, self._selection)
        self.memory = MemoryChart(self.time, self._selection)
        self.listing = QPlainTextEdit(readOnly=True)
        self.listing.setFont(theme.fixed_font())
        self.listing.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.basis = Basis()
        self.message = label(look="muted", wrap=True)
        self.message.setAlignment(CENTER)
        self._message_page = frame(column(self.message), "canvas")
        self._pages = QStackedWidget()
        for page in (self.timeline, self.memory, self.listing, self.basis, self._message_page):
            self._pages.addWidget(page)
        self.setLayout(column(self._tools(export), self._pages, gap=0))

        self.views.chosen.connect(self.refresh)
        self.memories.activated.connect(self._show_memory)
        self._selection.layer_changed.connect(self._follow_selection)

    def _tools(self, export: QWidget) -> QWidget:
        self.views = Segments(
            (self.tr("Timeline"), self.tr("When each engine works. Drag to pan, scroll to zoom.")),
            (self.tr("Memory"), self.tr("Each buffer's address against time")),
            (self.tr("Instructions"), self.tr("The instructions of the selected layer")),
            (self.tr("Calibration"), self.tr("What stands behind the estimate")),
        )
        self.memories = QComboBox()
        self.memories.setAccessibleName(self.tr("Memory"))
        self.memories.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        zoom, fit = self.time.zoom, self.time.fit
        self.zoom_buttons = (
            tool_button("zoom-out", self.tr("Zoom out"), partial(zoom, -BUTTON_ZOOM_STEPS)),
            tool_button("zoom-in", self.tr("Zoom in"), partial(zoom, BUTTON_ZOOM_STEPS)),
            tool_button("span", self.tr("Zoom to the selected layer"), self._zoom_to_layer),
            tool_button("fit", self.tr("Show the whole run"), fit),
        )
        self._zooming = frame(row(*self.zoom_buttons, gap=4))
        return bar(self.views, None, self.memories, self._zooming, export)

    def show_profile(self, profile: Profile | None) -> None:
        self._profile, self._estimate, self._listed_layer = profile, None, None
        self.listing.clear()
        if profile:
            self.basis.show_profile(profile)
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def refresh(self) -> None:
        if self._request:
            self._request.dropped = True
        if self._profile is None or not self.isVisible():
            return
        view, layer = View(self.views.index), self._selection.layer
        charted = view in (View.TIMELINE, View.MEMORY)
        self._zooming.setVisible(charted)
        self.memories.setVisible(view == View.MEMORY and self._estimate is not None)
        if charted and self._estimate is None:
            self._say(self.tr("Loading…"))
            self._ask(tasks.estimate, done=self._show_estimate)
        elif view == View.INSTRUCTIONS and layer is None:
            self._say(self.tr("Select a layer to read its instructions."))
        elif view == View.INSTRUCTIONS and layer != self._listed_layer:
            if self._simulator.busy or self._pages.currentWidget() is not self.listing:
                self._say(self.tr("Loading…"))  # else the answer is too quick to be worth a flicker
            self._ask(tasks.listing, layer, done=partial(self._show_listing, layer))
        else:
            self._pages.setCurrentIndex(view)

    def _ask(self, task: Callable[..., Any], *arguments: Any, done: Callable[[Any], None]) -> None:
        self._request = self._simulator.submit(
            task, self._profile, *arguments, done=done, failed=self._fail
        )

    def _say(self, words: str) -> None:
        self.message.setText(words)
        self._pages.setCurrentWidget(self._message_page)

    def _fail(self, failure: Failed) -> None:
        self._document.log_details(failure)
        self._say(failure.message)

    def _show_estimate(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self.time.cover(estimate.profile.latency_ms)
        self.timeline.show_estimate(estimate)
        self.memories.clear()
        for use in mapped_memories(estimate):
            self.memories.addItem(translated(use.title), use.memory)
        self._show_memory()
        self.refresh()

    def _show_memory(self) -> None:
        assert self._estimate
        self.memory.show_memory(self._estimate, self.memories.currentData())

    def _show_listing(self, layer: int | None, words: str) -> None:
        self._listed_layer = layer
        self.listing.setPlainText(words)
        self.refresh()

    def _follow_selection(self) -> None:
        if extent := self.timeline.extent_of(self._selection.layer):
            self.time.reveal(*extent)
        if self.views.index == View.INSTRUCTIONS:
            self.refresh()

    def _zoom_to_layer(self) -> None:
        if extent := self.timeline.extent_of(self._selection.layer):
            start, length = extent[0], extent[1] - extent[0]
            self.time.move(start - LAYER_MARGIN * length, (1 + 2 * LAYER_MARGIN) * length)
