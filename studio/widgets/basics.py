"""Small widgets that the panels share. Labels made here never read their text as markup."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QProgressBar,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from studio import text, theme

AnyWidget = TypeVar("AnyWidget", bound=QWidget)
Part = QWidget | QLayout | None  # None is a gap that stretches
Margins = tuple[int, int, int, int]
CENTER = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def styled(widget: AnyWidget, look: str) -> AnyWidget:
    """Give the widget one of the looks in theme.qss."""
    if (widget.property("look") or "") != look:
        widget.setProperty("look", look)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().polish(widget)
    return widget


def _filled(layout: QBoxLayout, parts: Sequence[Part], gap: int, margins: Margins) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def row(*parts: Part, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, gap, margins)


def column(*parts: Part, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, margins)


def frame(layout: QLayout, look: str = "") -> QFrame:
    result = styled(QFrame(), look)
    result.setLayout(layout)
    return result


def bar(*parts: Part) -> QFrame:
    """The strip of tools at the top of a panel."""
    layout = row(*parts, gap=6, margins=(12, 0, 8, 0))
    layout.addStrut(32)
    return frame(layout, "bar")


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setWidget(content)
    return area


def label(words: str = "", look: str = "", wrap: bool = False) -> QLabel:
    result = styled(QLabel(), look)
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(words)
    result.setWordWrap(wrap)
    if wrap:  # one long path must not widen the window
        result.setMinimumWidth(40)
    return result


def icon_label(name: str, side: int, color: str | None = None) -> QLabel:
    result = QLabel()
    result.setPixmap(theme.icon(name, color, (side,)).pixmap(side, side))
    return result


def tool_button(icon: str, tip: str, action: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setIcon(theme.icon(icon))
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    button.clicked.connect(lambda: action())
    return button


def command(
    parent: QObject, title: str, handler: Callable[[], object], keys: str = "", icon: str = ""
) -> QAction:
    action = QAction(title, parent)
    action.setIconText(text.without_accelerator(title))
    action.setShortcut(QKeySequence(keys))
    if icon:
        action.setIcon(theme.icon(icon))
        action.setToolTip(f"{action.iconText()} ({keys})")
    action.triggered.connect(lambda: handler())
    return action


def ask(
    parent: QWidget, question: str, buttons: QMessageBox.StandardButton
) -> QMessageBox.StandardButton:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "NPU Studio", "", buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    answer = QMessageBox.StandardButton(box.exec())
    box.deleteLater()
    return answer


class Line(QLabel):
    """One line of text, shortened when there is no room for it."""

    def __init__(self, words: str = "", look: str = "") -> None:
        super().__init__()
        styled(self, look)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setText(words)

    def setText(self, words: str) -> None:
        super().setText(words.replace("\n", " "))
        self.setToolTip(text.tooltip(words) if words else "")

    def paintEvent(self, event: QPaintEvent) -> None:
        words = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), words)


class ProgressBar(QProgressBar):
    STEPS = 1000  # a download's total would overflow the bar's 32 bits

    def __init__(self) -> None:
        super().__init__(textVisible=False)
        self.setFixedWidth(160)

    def show_share(self, done: int, total: int | None) -> None:
        """Without a total, it only shows that work is going on."""
        self.setRange(0, self.STEPS if total else 0)
        self.setValue(self.STEPS * done // (total or 1))


class Segments(QWidget):
    """A short row of choices, of which one is on."""

    chosen = Signal(int)

    def __init__(self, *choices: tuple[str, str]) -> None:
        """Each choice is a title and its tooltip."""
        super().__init__()
        self.buttons = [styled(QToolButton(), "segment") for _ in choices]
        self._group = QButtonGroup(self)
        for index, (button, (title, tip)) in enumerate(zip(self.buttons, choices, strict=True)):
            button.setText(title)
            button.setToolTip(tip)
            button.setCheckable(True)
            self._group.addButton(button, index)
        self.setLayout(row(*self.buttons, gap=2))
        self.choose(0)
        self._group.idClicked.connect(self.chosen)

    @property
    def index(self) -> int:
        return self._group.checkedId()

    def choose(self, index: int) -> None:
        self.buttons[index].setChecked(True)


class Pages(QStackedWidget):
    """A panel's content, or in its place what to do to get some."""

    LONGEST_LINE = 560  # pixels

    def __init__(self, icon: str, content: QWidget, look: str = "canvas") -> None:
        super().__init__()
        self.content = content
        self.heading = label(look="heading", wrap=True)
        self.advice = label(look="muted", wrap=True)
        parts = icon_label(icon, 40, theme.colors.faint), self.heading, self.advice
        for part in parts:
            part.setAlignment(CENTER)
        words = frame(column(None, *parts, None))
        words.setMaximumWidth(self.LONGEST_LINE)
        self.addWidget(frame(row(words, margins=(32, 8, 32, 8)), look))
        self.addWidget(content)

    def show_advice(self, heading: str, advice: str = "") -> None:
        self.heading.setText(heading)
        self.advice.setText(advice)
        self.setCurrentIndex(0)

    def show_content(self) -> None:
        self.setCurrentWidget(self.content)


class Notice(QFrame):
    """A message that stays in view without stopping the user. It hides while it has none."""

    LONGEST = 700  # characters; the log has the rest

    def __init__(self, look: str, closable: bool = False) -> None:
        super().__init__()
        styled(self, look).setProperty("notice", True)
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        sign = icon_label("warning", 16, getattr(theme.colors, look))
        layout = row(sign, self.message, margins=(12, 7, 8, 7))
        layout.setStretchFactor(self.message, 1)
        self.add_tool = layout.addWidget
        if closable:
            close = tool_button("close", self.tr("Dismiss"), self.hide)
            close.setIconSize(QSize(14, 14))
            layout.addWidget(close)
        self.setLayout(layout)
        self.hide()

    def tell(self, message: str) -> None:
        shown = "\n".join(message[: self.LONGEST].splitlines()[:6])
        cut = shown != message.rstrip("\n")
        self.message.setText(self.tr("{}… (the log has the rest)").format(shown) if cut else shown)
        self.setVisible(bool(message))
