"""Every colour, font and icon of the application."""

from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

if TYPE_CHECKING:
    from pyqtgraph import ColorMap

ICONS = files("resources") / "icons"
TEXT_PIXELS = 12
ICON_SIDES = 16, 20, 22  # in buttons and menus, the toolbar, and the column of views
POOR_DB, GOOD_DB = 10.0, 45.0  # the ends of the error scale


@dataclass(frozen=True)
class Theme:
    """The colour maps avoid red against green, and also change in lightness."""

    canvas: str
    panel: str
    raised: str
    hover: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_hover: str
    on_accent: str
    selected: str
    warning: str
    warning_ground: str
    error: str
    error_ground: str
    reference: str  # float values, wherever they are drawn
    quantized: str
    error_map: tuple[str, ...]  # from poor to good
    value_map: tuple[str, ...]
    difference_map: tuple[str, ...]


DARK = Theme(
    canvas="#16191f",
    panel="#1e222a",
    raised="#292e39",
    hover="#343b49",
    border="#323845",
    text="#e2e6ee",
    muted="#9aa4b6",
    faint="#667083",
    accent="#2f6fe4",
    accent_hover="#4884f0",
    on_accent="#ffffff",
    selected="#27406b",
    warning="#f2c56b",
    warning_ground="#37301f",
    error="#ff9191",
    error_ground="#3f2429",
    reference="#62b0ff",
    quantized="#ffb057",
    error_map=("#f7e463", "#f9a64a", "#dd7591", "#8e6fd0", "#3a66b8"),
    value_map=("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"),
    difference_map=("#8cc8ff", "#2d66a8", "#1b1f27", "#b06a24", "#ffd092"),
)

LIGHT = Theme(
    canvas="#ffffff",
    panel="#f3f5f8",
    raised="#e9edf3",
    hover="#cfd6e1",
    border="#d8dde6",
    text="#1b212c",
    muted="#535e70",
    faint="#7f899a",
    accent="#2563d4",
    accent_hover="#3a78e8",
    on_accent="#ffffff",
    selected="#d0e0fb",
    warning="#8f5f00",
    warning_ground="#fdf3da",
    error="#bb2233",
    error_ground="#fde7e9",
    reference="#1668c4",
    quantized="#c46400",
    error_map=("#e3bb14", "#ec8a25", "#d15a7c", "#7d5bc7", "#2a52a0"),
    value_map=DARK.value_map,
    difference_map=("#124e96", "#7fb3e6", "#f7f7f7", "#f0b070", "#974d00"),
)

colors = DARK


def apply(application: QApplication, name: str = "") -> None:
    """Widgets that exist already keep some of the old colours."""
    global colors
    colors = LIGHT if name == "light" else DARK
    if application.styleSheet():
        application.setStyleSheet("")  # going straight to another restyles each widget many times
    else:
        application.setStyle("Fusion")
    application.setFont(font())
    application.setPalette(_palette())
    sheet = Template((files("studio") / "theme.qss").read_text("utf-8"))
    icons = str(ICONS).replace("\\", "/")
    application.setStyleSheet(sheet.substitute(asdict(colors), icons=icons))


def style_plots() -> None:
    """Before a plot is made. Only then is pyqtgraph loaded, which is slow to import."""
    import pyqtgraph as pg

    pg.setConfigOptions(
        imageAxisOrder="row-major", background=colors.panel, foreground=colors.muted
    )


def _palette() -> QPalette:
    palette = QPalette(QColor(colors.raised), QColor(colors.panel))
    role = QPalette.ColorRole
    for part, color in (
        (role.Base, colors.canvas),
        (role.AlternateBase, colors.panel),
        (role.Text, colors.text),
        (role.WindowText, colors.text),
        (role.ButtonText, colors.text),
        (role.PlaceholderText, colors.faint),
        (role.Highlight, colors.selected),
        (role.HighlightedText, colors.text),
        (role.Link, colors.reference),
    ):
        palette.setColor(part, QColor(color))
    for part in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(colors.faint))
    return palette


def font(pixels: int = TEXT_PIXELS, bold: bool = False) -> QFont:
    result = QFont(QApplication.font())
    result.setPixelSize(pixels)
    result.setBold(bold)
    return result


def fixed_font(pixels: int = TEXT_PIXELS - 1) -> QFont:
    result = QFont(["Cascadia Mono", "Consolas", "Menlo", "DejaVu Sans Mono"])
    result.setStyleHint(QFont.StyleHint.Monospace)
    result.setPixelSize(pixels)
    return result


def icon(name: str, color: str | None = None, sides: tuple[int, ...] = ICON_SIDES) -> QIcon:
    densities = {1.0, *(screen.devicePixelRatio() for screen in QApplication.screens())}
    pixels = frozenset(round(side * density) for side in sides for density in densities)
    return QIcon(_rendered(name, color or colors.muted, colors.hover, pixels))


@cache
def _rendered(name: str, normal: str, disabled: str, sides: frozenset[int]) -> QIcon:
    drawing = (ICONS / f"{name}.svg").read_text("utf-8")
    result = QIcon()
    for mode, ink in ((QIcon.Mode.Normal, normal), (QIcon.Mode.Disabled, disabled)):
        renderer = QSvgRenderer(QByteArray(drawing.replace("currentColor", ink).encode()))
        for side in sides:
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            result.addPixmap(pixmap, mode)
    return result


@cache
def color_map(stops: tuple[str, ...]) -> "ColorMap":
    from pyqtgraph import ColorMap

    return ColorMap(None, list(stops))


def color_at(stops: tuple[str, ...], share: float) -> QColor:
    """On a colour map, from 0 to 1. It does without pyqtgraph, which is slow to load."""
    places, parts = np.linspace(0, 1, len(stops)), np.array([QColor(s).getRgbF() for s in stops])
    return QColor.fromRgbF(*(float(np.interp(share, places, part)) for part in parts.T))


def error_color(sqnr_db: float) -> QColor:
    return color_at(colors.error_map, (sqnr_db - POOR_DB) / (GOOD_DB - POOR_DB))


def faded(color: QColor | str, opacity: float) -> QColor:
    result = QColor(color)
    result.setAlphaF(opacity)
    return result


def ink_on(ground: QColor) -> QColor:
    """Black or white, whichever reads better."""
    lightness = 0.3 * ground.redF() + 0.59 * ground.greenF() + 0.11 * ground.blueF()
    return QColor(Qt.GlobalColor.black if lightness > 0.53 else Qt.GlobalColor.white)
