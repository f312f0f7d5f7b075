"""A place in the window whose panel is imported and built only when it is needed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGraphicsView, QTabWidget, QWidget

from studio.widgets.basics import AnyWidget, column


class LazyView(QWidget, Generic[AnyWidget]):
    """The panel has missed the document's signals so far, so it starts from what it finds there."""

    built = Signal(object)  # the panel

    def __init__(self, name: str, build: Callable[[], AnyWidget]) -> None:
        super().__init__()
        self.setObjectName(name)
        self._build = build
        self._panel: AnyWidget | None = None
        self._is_held_back = False
        self._layout = column()
        self.setLayout(self._layout)

    @property
    def is_built(self) -> bool:
        return self._panel is not None

    @property
    def panel(self) -> AnyWidget:
        return self.build()

    def build(self) -> AnyWidget:
        if self._panel is None:
            self._panel = panel = self._build()
            for view in panel.findChildren(QGraphicsView):  # which would swallow a dropped file
                view.setAcceptDrops(False)
                view.viewport().setAcceptDrops(False)
            self._layout.addWidget(panel)
            self.setFocusProxy(panel)
            if self.isVisible():
                panel.show()  # the layout would wait for the next event
            self.built.emit(panel)
        return self._panel

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._is_held_back:
            self.build()

    @contextmanager
    def holding_back(self) -> Iterator[None]:
        """The panel is built only if it is still in view at the end."""
        self._is_held_back = True
        yield
        self._is_held_back = False
        if self.isVisible():
            self.build()


def built_of(*views: LazyView[Any]) -> list[Any]:
    """The panels that exist so far."""
    return [view.panel for view in views if view.is_built]


class LazyTabs(QTabWidget):
    """Takes a panel wherever the view around it is meant."""

    def indexOf(self, page: QWidget) -> int:
        around = page.parentWidget()
        return super().indexOf(around if isinstance(around, LazyView) else page)

    def setCurrentWidget(self, page: QWidget) -> None:
        self.setCurrentIndex(self.indexOf(page))
