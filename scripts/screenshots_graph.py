"""Regenerate the pictures of docs/ide-graph.md: python scripts/screenshots_graph.py"""

import os
import tempfile
from pathlib import Path

from screenshots import wait

from studio.app import application
from studio.window import MainWindow

OUT = Path(__file__).parents[1] / "docs" / "images"


def photograph(window: MainWindow) -> None:
    document, graph = window.document, window.workspace.graph

    def save(name: str) -> None:
        wait(lambda: window.runner.is_idle)
        window.workspace.show_panel(graph)
        wait(graph.isVisible)
        graph.grab().save(str(OUT / f"graph-{name}.png"))

    window.open_example("fashion_onnx")
    window.run_action.trigger()
    wait(lambda: window.runner.is_idle)
    graph.search.editor.setText("depthwise")
    save("compiled")
    graph.search.editor.clear()
    window.open_example("fashion_caffe")
    document.set_text("target", "nvdla-small")
    wait(lambda: window.runner.is_idle)
    graph.stage.buttons[1].click()
    graph.canvas.go_to(graph.canvas.boxes[-1].pos())
    save("optimized")
    text = document.job().model.read_text("utf-8")
    broken = text.replace('bottom: "pool1"', 'bottom: "pool_1"')
    (document.folder / "broken.prototxt").write_text(broken, "utf-8")
    document.set_text("model", "broken.prototxt")
    save("broken")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["NPU_STUDIO_HOME"] = home
        application()
        window = MainWindow()
        window.resize(1366, 768)
        window.show()
        try:
            photograph(window)
        finally:
            window.document.open(None)
            window.close()
