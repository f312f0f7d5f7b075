"""The column of views at the left edge, which stands in for the row of tabs."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QFontMetrics, QKeySequence
from PySide6.QtWidgets import QToolBar, QWidget

from studio import theme
from studio.command_bar import COMMAND_LINE
from studio.lazy_view import LazyTabs

NUMBER_KEYS = 9
LABEL_PIXELS, LEAST_WIDTH = 11, 60
ICON_PIXELS = 18  # so that every view has its button on a screen of 768 rows


class Views(LazyTabs):
    """Tabs without their bar. A page may have a tooltip and a `command_line`."""

    relabelled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("views")
        self.tabBar().hide()

    def setTabText(self, index: int, text: str) -> None:
        super().setTabText(index, text)
        self.relabelled.emit()

    def setTabVisible(self, index: int, visible: bool) -> None:
        super().setTabVisible(index, visible)
        self.relabelled.emit()


class ModeBar(QToolBar):
    def __init__(self, views: Views) -> None:
        super().__init__()
        self._views = views
        self.setObjectName("modes")
        self.setMovable(False)
        self.setIconSize(QSize(ICON_PIXELS, ICON_PIXELS))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)

    def fill(self) -> None:
        """Once every view is there."""
        views, group = self._views, QActionGroup(self)
        for index in range(views.count()):
            action, page = QAction(views.tabIcon(index), "", group), views.widget(index)
            action.setCheckable(True)
            keys = f"Ctrl+{index + 1}" if index < NUMBER_KEYS else ""
            action.setShortcut(QKeySequence(keys))
            purpose = views.tabToolTip(index) or views.tabText(index)
            action.setToolTip(f"{purpose} ({keys})" if keys else purpose)
            action.setProperty(COMMAND_LINE, page and page.property(COMMAND_LINE))
            action.triggered.connect(partial(self._show, index))
            self.addAction(action)
        metrics = QFontMetrics(theme.font(LABEL_PIXELS))
        widest = max(metrics.horizontalAdvance(views.tabText(i)) for i in range(views.count()))
        for action in self.actions():
            self.widgetForAction(action).setFixedWidth(max(widest + 10, LEAST_WIDTH))
        views.currentChanged.connect(self._follow_views)
        views.relabelled.connect(self._follow_views)
        self._follow_views()

    def button_for(self, page: QWidget | None) -> QWidget:
        assert page
        return self.widgetForAction(self.actions()[self._views.indexOf(page)])

    def _show(self, index: int, _checked: bool = False) -> None:
        self._views.setCurrentIndex(index)

    def _follow_views(self) -> None:
        for index, action in enumerate(self.actions()):
            action.setText(self._views.tabText(index))
            action.setVisible(self._views.isTabVisible(index))
            action.setChecked(index == self._views.currentIndex())
