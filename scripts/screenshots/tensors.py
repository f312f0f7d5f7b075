"""The pictures of docs/ide-tensors.md."""

from pathlib import Path

from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from scripts.screenshots.stage import EXAMPLE, run, wait
from studio.window.main_window import MainWindow

GAP = 8


def side_by_side(pictures: list[QPixmap], file: Path) -> None:
    pitch = pictures[0].width() + GAP
    sheet = QPixmap(pitch * len(pictures) - GAP, pictures[0].height())
    sheet.fill("grey")
    with QPainter(sheet) as painter:
        for place, picture in enumerate(pictures):
            painter.drawPixmap(place * pitch, 0, picture)
    sheet.save(str(file))


def photograph(window: MainWindow, out: Path) -> None:
    runner, panel = window.runner, window.workspace.tensors
    views = panel.views

    def grab(view: QWidget) -> QPixmap:
        wait(lambda: not runner.simulator.busy)
        views.tabs.setCurrentWidget(view)
        wait(lambda: True)
        return (panel.large_window or panel).grab()

    window.open_example(EXAMPLE)
    run(window)
    window.document.selection.select_layer(2)
    maps = views.tabs.widget(0)
    assert maps
    side_by_side([grab(v) for v in (maps, views.grid, views.histogram)], out / "tensors-output.png")
    convolutions = [layer for layer in window.document.layers if layer.kind == "convolution"]
    window.document.selection.select_layer(convolutions[-1].index)
    panel.part.buttons[1].click()
    pictures = [grab(view) for view in (views.ranges, views.scatter, views.table)]
    side_by_side(pictures, out / "tensors-weights.png")
    panel.part.buttons[0].click()
    window.document.selection.select_layer(1)
    panel.enlarge_button.click()
    assert panel.large_window
    panel.large_window.resize(1200, 720)
    grab(maps).save(str(out / "tensors-enlarged.png"))
