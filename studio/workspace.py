"""How the panels of an open project are arranged."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from studio import theme
from studio.document import Document
from studio.panels.graph.panel import GraphPanel
from studio.panels.log import LogPanel
from studio.panels.project_tree import ProjectTree
from studio.panels.results.layers import LayersPanel
from studio.panels.results.summary import ResultsPanel
from studio.panels.settings import SettingsPanel
from studio.panels.tensors.panel import TensorPanel
from studio.widgets import bar, label

Area = Qt.DockWidgetArea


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
            self._dock(self.log, self.tr("Log"), Area.BottomDockWidgetArea, self.log.tools),
        )
        self._arranged = False
        self.tree.setting_chosen.connect(self._reveal_setting)

    def _dock(self, panel: QWidget, title: str, area: Area, *tools: QWidget) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(type(panel).__name__)
        dock.setFeatures(dock.features() & ~QDockWidget.DockWidgetFeature.DockWidgetFloatable)
        dock.setTitleBarWidget(bar(label(title, "section"), None, *tools))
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
        self.resizeDocks([log], [132], Qt.Orientation.Vertical)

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

    def mark_unsaved(self, unsaved: bool) -> None:
        title = self.tr("Settings •") if unsaved else self.tr("Settings")
        self.tabs.setTabText(self.tabs.indexOf(self.settings), title)
