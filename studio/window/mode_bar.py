"""The column of views at the left edge, which stands in for the row of tabs."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QFontMetrics, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QToolBar, QWidget

from studio import theme
from studio.window.command_bar import COMMAND_LINE
from studio.window.views import Views

NUMBER_KEYS = 9
LABEL_PIXELS, LEAST_WIDTH = 11, 60
ICON_PIXELS = 18
TALLEST, LOWEST_WITH_TITLE, LOWEST = 46, 39, 24  # pixels of a button


class ModeBar(QToolBar):
    def __init__(self, views: Views) -> None:
        super().__init__()
        self._views = views
        self.setObjectName("modes")
        self.setMovable(False)
        self.setIconSize(QSize(ICON_PIXELS, ICON_PIXELS))
        group, metrics = QActionGroup(self), QFontMetrics(theme.font(LABEL_PIXELS))
        widest = max(metrics.horizontalAdvance(view.title) for view in views.all)
        for index, view in enumerate(views.all):
            action = QAction(theme.icon(view.objectName()), view.title, group)
            action.setCheckable(True)
            keys = f"Ctrl+{index + 1}" if index < NUMBER_KEYS else ""
            action.setShortcut(QKeySequence(keys))
            action.setToolTip(f"{view.purpose} ({keys})" if keys else view.purpose)
            action.setProperty(COMMAND_LINE, view.command_line)
            action.triggered.connect(partial(self._show, index))
            self.addAction(action)
            self.widgetForAction(action).setFixedWidth(max(widest + 10, LEAST_WIDTH))
        views.currentChanged.connect(self._follow_view)
        self._follow_view()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Every view keeps its button on a low screen, at last without its title."""
        layout = self.layout()
        assert layout
        edges, gap = layout.contentsMargins(), layout.spacing()
        room = event.size().height() - edges.top() - edges.bottom()
        height = room // len(self.actions()) - gap
        styles = Qt.ToolButtonStyle
        has_titles = height >= LOWEST_WITH_TITLE
        self.setToolButtonStyle(
            styles.ToolButtonTextUnderIcon if has_titles else styles.ToolButtonIconOnly
        )
        for action in self.actions():
            self.widgetForAction(action).setFixedHeight(max(LOWEST, min(TALLEST, height)))
        super().resizeEvent(event)

    def action_for(self, page: QWidget) -> QAction:
        return self.actions()[self._views.indexOf(page)]

    def button_for(self, page: QWidget) -> QWidget:
        return self.widgetForAction(self.action_for(page))

    def _show(self, index: int, _checked: bool = False) -> None:
        self._views.setCurrentIndex(index)

    def _follow_view(self) -> None:
        self.action_for(self._views.current).setChecked(True)
