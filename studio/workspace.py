"""How the panels of an open project are arranged."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QTabWidget, QWidget

from studio import theme
from studio.document import Document
from studio.panels.graph.panel import GraphPanel
from studio.panels.log import LogPanel
from studio.panels.problems import Finding, ProblemsPanel
from studio.panels.project_tree import ProjectTree
from studio.panels.results.layers import LayersPanel
from studio.panels.results.summary import ResultsPanel
from studio.panels.settings.panel import SettingsPanel
from studio.panels.tensors.panel import TensorPanel
from studio.widgets import Segments, bar, label

Area = Qt.DockWidgetArea
PROBLEMS, LOG = range(2)


class Workspace(QMainWindow):
    def __init__(self, document: Document) -> None:
        super().__init__()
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

        self.tabs = QTabWidget()
        for panel, icon, title in (
            (self.graph, "graph", self.tr("Graph")),
            (self.results, "results", self.tr("Results")),
            (self.layers, "table", self.tr("Layers")),
            (self.settings, "settings", self.tr("Settings")),
        ):
            self.tabs.addTab(panel, theme.icon(icon), title)
        self.setCentralWidget(self.tabs)

        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self.docks = (
            self._dock(self.tree, self.tr("Project"), Area.LeftDockWidgetArea),
            self._dock(self.tensors, self.tr("Tensor"), Area.RightDockWidgetArea),
            self._dock(self._messages, self.tr("Problems and log"), Area.BottomDockWidgetArea),
        )
        self.docks[-1].setTitleBarWidget(bar(self.message_choice, None, self.log.tools))
        self._tensors_set_aside = False
        self._arranged = False
        self.tree.setting_chosen.connect(self._reveal_setting)
        self.problems.chosen.connect(self._reveal_problem)
        self.problems.counted.connect(self._count_problems)
        self.message_choice.chosen.connect(self._show_messages)
        self.tabs.currentChanged.connect(self._make_room)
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
        self.resizeDocks([tree, tensors], [200, 420], Qt.Orientation.Horizontal)
        self.resizeDocks([log], [168], Qt.Orientation.Vertical)
        self._make_room()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._arranged:  # sizes given before there is room for them are lost
            self._arranged = True
            self.reset_layout()

    def show_panel(self, panel: QWidget) -> None:
        self.tabs.setCurrentWidget(panel)

    def _reveal_setting(self, key: str) -> None:
        self.show_panel(self.settings)
        self.settings.reveal(key)

    def _reveal_problem(self, found: Finding) -> None:
        if found.line:
            self.show_panel(self.settings)
            self.settings.config.reveal_line(found.line)
        elif found.key:
            self._reveal_setting(found.key)
        else:
            self.show_panel(self.graph)
            self.graph.reveal(found.layer)

    def _count_problems(self, count: int) -> None:
        title = self.tr("Problems ({})").format(count) if count else self.tr("Problems")
        self.message_choice.buttons[PROBLEMS].setText(title)

    def _show_messages(self, index: int) -> None:
        self.message_choice.choose(index)
        self._messages.setCurrentIndex(index)
        self.log.tools.setVisible(index == LOG)

    def _make_room(self) -> None:
        """Settings need the width, and have nothing to do with tensors."""
        dock = self.docks[1]
        if self.tabs.currentWidget() is self.settings:
            self._tensors_set_aside |= not dock.isHidden()
            dock.hide()
        elif self._tensors_set_aside:
            self._tensors_set_aside = False
            dock.show()

    def mark_unsaved(self, unsaved: bool) -> None:
        title = self.tr("Settings •") if unsaved else self.tr("Settings")
        self.tabs.setTabText(self.tabs.indexOf(self.settings), title)
