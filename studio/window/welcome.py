"""The first page: examples, and ways into one's own projects."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from engine.examples import Example, examples
from engine.project import PROJECT_FILE
from studio import text, theme
from studio.widgets.basics import Line, column, frame, icon_label, label, row, scrolling, styled
from studio.widgets.pictures import thumbnail

PAGE_WIDTH = 1180
CARDS_IN_A_ROW = 3
RECENT_SHOWN = 4


def _card(name: str, height: int) -> QPushButton:
    card = styled(QPushButton(), "card")
    card.setAccessibleName(name)
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    card.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    card.setFixedHeight(height)
    return card


def _picture(example: Example, place: int) -> str | None:
    """Examples share their samples, so each card takes another one."""
    first = example.thumbnail
    if first is None or first.stem == "thumbnail":
        return str(first) if first else None
    pictures = sorted((example.folder / "samples").glob(f"*{first.suffix}")) or [first]
    return str(pictures[place % len(pictures)])


class WelcomePage(QWidget):
    example_chosen = Signal(str)
    project_chosen = Signal(object)  # a Path

    def __init__(self, new: QAction, open: QAction) -> None:
        super().__init__()
        self.cards = {
            example.name: self._example_card(example, place)
            for place, example in enumerate(examples())
        }
        self.recent_cards: list[QPushButton] = []
        self._recent = column(gap=6)
        heading = label(self.tr("Recent"), "section")
        self._recent_section = frame(column(heading, self._recent, gap=10))
        grid = QGridLayout()
        grid.setSpacing(14)
        for place, card in enumerate(self.cards.values()):
            grid.addWidget(card, *divmod(place, CARDS_IN_A_ROW))
        advice = self.tr("Or start with an example: open it, then press F5")
        dropping = self.tr("Drop a model, a vendor config or a RuyiStudio project folder here")
        sign = icon_label("download", 20, theme.colors.muted)
        target = row(None, sign, label(dropping, "muted"), None, margins=(12, 12, 12, 12))
        content = frame(
            column(
                self._masthead(new, open),
                frame(target, "drop"),
                self._recent_section,
                column(label(advice, "section"), grid, gap=10),
                None,
                gap=22,
                margins=(24, 30, 24, 16),
            )
        )
        content.setMaximumWidth(PAGE_WIDTH)
        self.setLayout(column(scrolling(frame(row(content), "canvas"))))

    def _masthead(self, new: QAction, open: QAction) -> QWidget:
        buttons = styled(QPushButton(new.iconText()), "primary"), QPushButton(open.iconText())
        for button, action in zip(buttons, (new, open), strict=True):
            button.clicked.connect(action.trigger)
        purpose = self.tr("See what an embedded NPU will do to your network, layer by layer.")
        words = column(label("NPU Studio", "title"), label(purpose, "muted"), gap=2)
        return frame(row(icon_label("logo", 64), words, None, row(*buttons), gap=16))

    def _example_card(self, example: Example, place: int) -> QPushButton:
        card = _card(text.translated(example.title), 116)
        picture = QLabel()
        picture.setPixmap(thumbnail(_picture(example, place), 84))
        need = self.tr("Asks to download") if example.needs_download else self.tr("Works offline")
        about = label(text.translated(example.description), "muted", wrap=True)
        title = Line(text.translated(example.title), "heading")
        layout = row(picture, gap=14, margins=(14, 12, 12, 10))
        layout.addLayout(column(title, about, None, label(need, "key"), gap=3), 1)
        card.setLayout(layout)
        card.clicked.connect(lambda: self.example_chosen.emit(example.name))
        return card

    def show_recent(self, paths: Sequence[Path]) -> None:
        for card in self.recent_cards:
            card.hide()
            card.deleteLater()
        self.recent_cards = [self._recent_card(path) for path in paths[:RECENT_SHOWN]]
        for card in self.recent_cards:
            self._recent.addWidget(card)
        self._recent_section.setVisible(bool(paths))

    def _recent_card(self, path: Path) -> QPushButton:
        name = path.parent.name if path.name == PROJECT_FILE else path.name
        card = _card(name, 38)
        card.setToolTip(text.tooltip(str(path)))
        layout = row(icon_label("folder", 16, theme.colors.muted), gap=10, margins=(14, 0, 14, 0))
        layout.addWidget(Line(name), 1)
        layout.addWidget(Line(str(path.parent), "muted"), 3)
        card.setLayout(layout)
        card.clicked.connect(lambda: self.project_chosen.emit(path))
        return card
