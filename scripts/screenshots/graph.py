"""The pictures of docs/ide-graph.md."""

from pathlib import Path

from scripts.screenshots.stage import wait
from studio.window.main_window import MainWindow


def photograph(window: MainWindow, out: Path) -> None:
    document, graph = window.document, window.workspace.graph

    def save(name: str) -> None:
        wait(lambda: window.runner.is_idle)
        window.workspace.show_panel(graph)
        wait(graph.isVisible)
        graph.grab().save(str(out / f"graph-{name}.png"))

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
