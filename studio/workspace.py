"""How the panels of an open project are arranged."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QWidget

from studio import theme
from studio.command_bar import COMMAND_LINE
from studio.document import Document, Place
from studio.mode_bar import ModeBar, Views
from studio.panels.graph.panel import GraphPanel
from studio.panels.log import LogPanel
from studio.panels.problems import Finding, ProblemsPanel
from studio.panels.project_tree import ProjectTree
from studio.panels.results.layers import LayersPanel
from studio.panels.results.summary import ResultsPanel
from studio.panels.settings.panel import SettingsPanel
from studio.panels.tensors.panel import TensorPanel
from studio.preferences import Preferences
from studio.widgets import Segments, bar, label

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
        self.graph = GraphPanel(document)
        self.results = ResultsPanel(document)
        self.layers = LayersPanel(document)
        self.settings = SettingsPanel(document)
        self.tree = ProjectTree(document)
        self.tensors = TensorPanel(document)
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
        for panel, icon, title in (
            (self.graph, "graph", self.tr("Graph")),
            (self.results, "results", self.tr("Results")),
            (self.layers, "table", self.tr("Layers")),
            (self.settings, "settings", self.tr("Settings")),
        ):
            self.tabs.addTab(panel, theme.icon(icon), title)
        self.setCentralWidget(self.tabs)
        self.modes = ModeBar(self.tabs)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.modes)

        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self.docks = (
            self._dock(self.tree, self.tr("Project"), Area.LeftDockWidgetArea),
            self._dock(self.tensors, self.tr("Tensor"), Area.RightDockWidgetArea),
            self._dock(self._messages, self.tr("Problems and log"), Area.BottomDockWidgetArea),
        )
        self.docks[-1].setTitleBarWidget(bar(self.message_choice, None, self.log.tools))
        self._arranged = False
        self._connect()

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
        for view, *description in (
            (
                self.graph,
                self.tr("The layers, before and after conversion"),
                "check {job}",
                SHOWS_TENSORS,
            ),
            (self.results, self.tr("The last run at a glance"), "run {job}", SHOWS_TENSORS),
            (
                self.layers,
                self.tr("Each layer's error, to sort"),
                "compare {job}",
                SHOWS_TENSORS,
                SHOWS_RESULTS,
            ),
            (
                self.settings,
                self.tr("The model, its samples and the chip"),
                "run {job} --set KEY=VALUE",
            ),
        ):
            self.describe(view, *description)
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
            self.reset_layout()
            self.restoreState(self._preferences.state("docks"))
            self._make_room()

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
        return f"tensors/{type(self.tabs.currentWidget()).__name__}"

    def _choose_tensors(self, shown: bool) -> None:
        self._preferences.choose(self._tensors_key, "shown" if shown else "hidden")

    def _make_room(self) -> None:
        """The tensor dock takes a third of the width, so it shows only where it helps."""
        view, choice = self.tabs.currentWidget(), self._preferences.choice(self._tensors_key)
        helps = choice == "shown" if choice else view and view.property(SHOWS_TENSORS)
        document = self._document
        is_idle = view is self.results and document.selection.layer is None  # none to pick there
        self.docks[1].setVisible(bool(helps and document.result and not is_idle))

    def mark_unsaved(self, unsaved: bool) -> None:
        title = self.tr("Settings •") if unsaved else self.tr("Settings")
        self.tabs.setTabText(self.tabs.indexOf(self.settings), title)
