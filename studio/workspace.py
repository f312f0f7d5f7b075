"""How the panels of an open project are arranged."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QWidget

from studio import theme
from studio.command_bar import COMMAND_LINE
from studio.document import Document, Place
from studio.lazy_view import LazyView
from studio.mode_bar import ModeBar, Views
from studio.panels import builders
from studio.panels.log import LogPanel
from studio.panels.problems import Finding, ProblemsPanel
from studio.panels.project_tree import ProjectTree
from studio.preferences import Preferences
from studio.widgets import AnyWidget, Segments, bar, label

if TYPE_CHECKING:
    from studio.panels.graph.panel import GraphPanel
    from studio.panels.results.layers import LayersPanel
    from studio.panels.results.summary import ResultsPanel
    from studio.panels.settings.panel import SettingsPanel
    from studio.panels.tensors.panel import TensorPanel

Area = Qt.DockWidgetArea
PROBLEMS, LOG = range(2)
# Properties of a view.
SHOWS_TENSORS = "shows_tensors"  # the tensor dock helps beside it
SHOWS_RESULTS = "shows_results"  # so a run that starts from it need not switch to Results


class Workspace(QMainWindow):
    def __init__(self, document: Document, preferences: Preferences) -> None:
        super().__init__()
        self._document, self._preferences = document, preferences
        self.setWindowFlags(Qt.WindowType.Widget)
        self.tree = ProjectTree(document)
        self.tensors_view = LazyView("tensors", partial(builders.tensors, document))
        self.log = LogPanel(document)
        self.problems = ProblemsPanel(document)
        self._messages = QStackedWidget()
        self._messages.addWidget(self.problems)
        self._messages.addWidget(self.log)
        self.message_choice = Segments(
            (self.tr("Problems"), self.tr("What is wrong with the config or the model")),
            (self.tr("Log"), self.tr("The steps of the last run")),
        )

        self.tabs = Views()
        self._add_own_views()
        self.setCentralWidget(self.tabs)
        self.modes = ModeBar(self.tabs)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.modes)

        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self.docks = (
            self._dock(self.tree, self.tr("Project"), Area.LeftDockWidgetArea),
            self._dock(self.tensors_view, self.tr("Tensor"), Area.RightDockWidgetArea),
            self._dock(self._messages, self.tr("Problems and log"), Area.BottomDockWidgetArea),
        )
        self.docks[-1].setTitleBarWidget(bar(self.message_choice, None, self.log.tools))
        self._arranged = False
        self._connect()

    def _add_own_views(self) -> None:
        add, document = self.add_view, self._document
        self.graph_view = add("graph", self.tr("Graph"), partial(builders.graph, document))
        self.results_view = add("results", self.tr("Results"), partial(builders.results, document))
        self.layers_view = add("table", self.tr("Layers"), partial(builders.layers, document))
        self.settings_view = add(
            "settings", self.tr("Settings"), partial(builders.settings, document)
        )
        purpose = self.tr("The layers, before and after conversion")
        self.describe(self.graph_view, purpose, "check {job}", SHOWS_TENSORS)
        purpose = self.tr("The last run at a glance")
        self.describe(self.results_view, purpose, "run {job}", SHOWS_TENSORS)
        purpose = self.tr("Each layer's error, to sort")
        self.describe(self.layers_view, purpose, "compare {job}", SHOWS_TENSORS, SHOWS_RESULTS)
        purpose = self.tr("The model, its samples and the chip")
        self.describe(self.settings_view, purpose, "run {job} --set KEY=VALUE")

    def add_view(
        self, icon: str, title: str, build: Callable[[], AnyWidget], after: QWidget | None = None
    ) -> LazyView[AnyWidget]:
        """It goes above Settings unless it is to follow another. Its icon is also its name."""
        view, tabs = LazyView(icon, build), self.tabs
        place = tabs.indexOf(after or self.view_named("settings") or view) + (after is not None)
        tabs.insertTab(place, view, theme.icon(icon), title)
        return view

    def view_named(self, name: str) -> LazyView[QWidget] | None:
        return self.tabs.findChild(LazyView, name)

    # Asking for one of these panels builds it.

    @property
    def graph(self) -> "GraphPanel":
        return self.graph_view.panel

    @property
    def results(self) -> "ResultsPanel":
        return self.results_view.panel

    @property
    def layers(self) -> "LayersPanel":
        return self.layers_view.panel

    @property
    def settings(self) -> "SettingsPanel":
        return self.settings_view.panel

    @property
    def tensors(self) -> "TensorPanel":
        return self.tensors_view.panel

    def _connect(self) -> None:
        document = self._document
        document.reveal_requested.connect(self._reveal_place)
        document.result_changed.connect(self._make_room)
        document.selection.layer_changed.connect(self._make_room)
        self.docks[1].toggleViewAction().triggered.connect(self._choose_tensors)
        self.tree.setting_chosen.connect(self._reveal_setting)
        self.problems.chosen.connect(self._reveal_problem)
        self.problems.counted.connect(self._count_problems)
        self.message_choice.chosen.connect(self._show_messages)
        self.tabs.currentChanged.connect(self._make_room)
        document.run_started.connect(lambda _: self._show_messages(LOG))
        for signal in (document.job_changed, document.edited):
            signal.connect(lambda: self._show_messages(PROBLEMS))

    def describe(self, view: QWidget, purpose: str, command_line: str = "", *traits: str) -> None:
        self.tabs.setTabToolTip(self.tabs.indexOf(view), purpose)
        view.setProperty(COMMAND_LINE, command_line)
        for trait in traits:
            view.setProperty(trait, True)

    def complete(self) -> None:
        """After the features have added their views."""
        self.modes.fill()
        for dock, keys in zip(self.docks, ("Alt+1", "Alt+2", "Alt+3"), strict=True):
            dock.toggleViewAction().setShortcut(keys)

    def _dock(self, panel: QWidget, title: str, area: Area) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(type(panel).__name__)
        dock.setFeatures(dock.features() & ~QDockWidget.DockWidgetFeature.DockWidgetFloatable)
        dock.setTitleBarWidget(bar(label(title, "section"), None))
        dock.setWidget(panel)
        dock.setProperty("home", area.value)
        self.addDockWidget(area, dock)
        return dock

    def reset_layout(self) -> None:
        for dock in self.docks:
            self.addDockWidget(Area(dock.property("home")), dock)
            dock.show()
        tree, tensors, log = self.docks
        self.resizeDocks([tree, tensors], [194, 410], Qt.Orientation.Horizontal)
        self.resizeDocks([log], [150], Qt.Orientation.Vertical)
        self._make_room()

    def remember_layout(self) -> None:
        if self._arranged:
            self._preferences.keep_state("docks", self.saveState())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._arranged:  # sizes given before there is room for them are lost
            self._arranged = True
            self.tensors_view.hide()  # or its dock's moment in view would build it
            self.reset_layout()
            self.restoreState(self._preferences.state("docks"))
            self._make_room()
            self.tensors_view.show()

    def show_panel(self, panel: QWidget) -> None:
        self.tabs.setCurrentWidget(panel)

    def _reveal_setting(self, key: str) -> None:
        self.show_panel(self.settings)
        self.settings.reveal(key)

    def _reveal_problem(self, found: Finding) -> None:
        document = self._document
        if found.line and document.vendor:
            document.reveal_requested.emit(Place(document.vendor.config.path, found.line))
        elif found.key:
            self._reveal_setting(found.key)
        elif found.layer or found.model_line:
            model = document.survey.job.model if document.survey else None
            document.reveal_requested.emit(Place(model, found.model_line, found.layer))

    def _reveal_place(self, place: Place) -> None:
        """Lines of a prototxt are for the editor to show."""
        vendor = self._document.vendor
        if vendor and place.line and place.file == vendor.config.path:
            self.show_panel(self.settings)
            self.settings.config.reveal_line(place.line)
        elif place.layer:
            self.show_panel(self.graph)
            self.graph.reveal(place.layer)

    def _count_problems(self, count: int) -> None:
        title = self.tr("Problems ({})").format(count) if count else self.tr("Problems")
        self.message_choice.buttons[PROBLEMS].setText(title)

    def _show_messages(self, index: int) -> None:
        self.message_choice.choose(index)
        self._messages.setCurrentIndex(index)
        self.log.tools.setVisible(index == LOG)

    @property
    def _tensors_key(self) -> str:
        view = self.tabs.currentWidget()
        return f"tensors/{view.objectName() if view else ''}"

    def _choose_tensors(self, shown: bool) -> None:
        self._preferences.choose(self._tensors_key, "shown" if shown else "hidden")

    def _make_room(self) -> None:
        """The tensor dock takes a third of the width, so it shows only where it helps."""
        view, choice = self.tabs.currentWidget(), self._preferences.choice(self._tensors_key)
        helps = choice == "shown" if choice else view and view.property(SHOWS_TENSORS)
        document = self._document
        # Results has no layer to pick.
        is_idle = view is self.results_view and document.selection.layer is None
        self.docks[1].setVisible(bool(helps and document.result and not is_idle))

    def mark_unsaved(self, unsaved: bool) -> None:
        title = self.tr("Settings •") if unsaved else self.tr("Settings")
        self.tabs.setTabText(self.tabs.indexOf(self.settings_view), title)
