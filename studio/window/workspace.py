"""How the panels of an open project are arranged."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QWidget

from studio.panels.log.panel import LogPanel
from studio.panels.problems import Finding, ProblemsPanel
from studio.panels.project_tree import ProjectTree
from studio.state.document import Place
from studio.widgets.basics import Segments, bar, label
from studio.widgets.lazy_view import LazyView
from studio.window.builders import Builders
from studio.window.editor_link import EditorLink
from studio.window.mode_bar import ModeBar
from studio.window.preferences import Preferences
from studio.window.views import Views

if TYPE_CHECKING:
    from studio.panels.graph.panel import GraphPanel
    from studio.panels.results.layers import LayersPanel
    from studio.panels.results.summary import ResultsPanel
    from studio.panels.settings.panel import SettingsPanel
    from studio.panels.tensors.panel import TensorPanel

Area = Qt.DockWidgetArea
PROBLEMS, LOG = range(2)
TENSORS_WIDTH, TENSORS_LEAST_WIDTH = 410, 370


class Workspace(QMainWindow):
    def __init__(self, build: Builders, preferences: Preferences) -> None:
        super().__init__()
        document = build.document
        self._document, self._preferences = document, preferences
        self.setWindowFlags(Qt.WindowType.Widget)
        self.tree = ProjectTree(document)
        self.tensors_view = LazyView("tensors", build.tensors)
        self.log = LogPanel(document)
        self.problems = ProblemsPanel(document)
        self._messages = QStackedWidget()
        self._messages.addWidget(self.problems)
        self._messages.addWidget(self.log)
        self.message_choice = Segments(
            (self.tr("Problems"), self.tr("What is wrong with the config or the model")),
            (self.tr("Log"), self.tr("The steps of the last run")),
        )

        self.tabs = Views(build)
        self.setCentralWidget(self.tabs)
        self.modes = ModeBar(self.tabs)  # the window places it, where no notice shortens it

        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self.docks = (
            self._dock(self.tree, self.tr("Project"), Area.LeftDockWidgetArea),
            self._dock(self.tensors_view, self.tr("Tensor"), Area.RightDockWidgetArea),
            self._dock(self._messages, self.tr("Problems and log"), Area.BottomDockWidgetArea),
        )
        self.docks[1].setMinimumWidth(TENSORS_LEAST_WIDTH)
        self.docks[-1].setTitleBarWidget(bar(self.message_choice, None, self.log.tools))
        for dock, keys in zip(self.docks, ("Alt+1", "Alt+2", "Alt+3"), strict=True):
            dock.toggleViewAction().setShortcut(keys)
        self._arranged = False
        self._connect()
        EditorLink(document, self.tabs)

    # Asking for one of these panels builds it.

    @property
    def graph(self) -> "GraphPanel":
        return self.tabs.graph.panel

    @property
    def results(self) -> "ResultsPanel":
        return self.tabs.results.panel

    @property
    def layers(self) -> "LayersPanel":
        return self.tabs.layers.panel

    @property
    def settings(self) -> "SettingsPanel":
        return self.tabs.settings.panel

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
        self.tabs.results.built.connect(self._link_results)
        document.run_started.connect(lambda _: self._show_messages(LOG))
        for signal in (document.job_changed, document.edited):
            signal.connect(lambda: self._show_messages(PROBLEMS))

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
        self.resizeDocks([tree, tensors], [194, TENSORS_WIDTH], Qt.Orientation.Horizontal)
        self.resizeDocks([log], [150], Qt.Orientation.Vertical)
        self._make_room()

    def remember_layout(self) -> None:
        if self._arranged:
            self._preferences.keep_state("docks", self.saveState())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._arranged:  # sizes given before there is room for them are lost
            self._arranged = True
            with self.tensors_view.holding_back():  # or its dock's moment in view would build it
                self.reset_layout()
                self.restoreState(self._preferences.state("docks"))
                self._make_room()

    def show_panel(self, panel: QWidget) -> None:
        self.tabs.setCurrentWidget(panel)

    def _link_results(self, results: "ResultsPanel") -> None:
        results.diagnose.clicked.connect(lambda: self.show_panel(self.tabs.diagnosis))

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
        return f"tensors/{self.tabs.current.objectName()}"

    def _choose_tensors(self, shown: bool) -> None:
        self._preferences.choose(self._tensors_key, "shown" if shown else "hidden")

    def _make_room(self) -> None:
        """The tensor dock takes a third of the width, so it shows only where it helps."""
        view, choice = self.tabs.current, self._preferences.choice(self._tensors_key)
        helps = choice == "shown" if choice else view.shows_tensors
        document = self._document
        # Results has no layer to pick.
        is_idle = view is self.tabs.results and document.selection.layer is None
        self.docks[1].setVisible(bool(helps and document.result and not is_idle))

    def mark_unsaved(self, unsaved: bool) -> None:
        title = self.tr("Settings •") if unsaved else self.tr("Settings")
        self.modes.action_for(self.tabs.settings).setText(title)
