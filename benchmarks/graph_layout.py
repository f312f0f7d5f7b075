"""How the graph's cost grows from 800 nodes to 8,000: python benchmarks/graph_layout.py

"Drawing" is the layout, its way to the window and the first frame. "From the file" adds importing
and checking the model, and the Optimized view. Times are this process's CPU time, best of three.
The small graph is done ten times over, so that both sizes meet as much of the computer's noise.
"""

import pickle
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnx
from onnx import helper
from PySide6.QtCore import QPointF

from engine.config.job import Job
from studio.app import application
from studio.panels.graph.panel import GraphPanel
from studio.state.document import Document
from studio.worker.collection import uncollected
from studio.worker.layout import lay_out
from studio.worker.survey import Survey, survey_model

SMALL, LARGE, FRAMES = 800, 8000, 40
Wiring = list[list[int]]  # what each node reads: 0 is the input, and n the nth node


def repeated(count: int) -> Wiring:
    return [[n, n - 4] if n % 5 == 4 else [n] for n in range(count)]


def varied(count: int) -> Wiring:
    """Blocks of 20 nodes, no two alike."""
    draw = random.Random(0)
    return [[n, n - draw.randint(1, n % 20)] if n % 20 and n % 3 else [n] for n in range(count)]


def one_block(count: int) -> Wiring:
    """Skips that overlap, so that there is nowhere to cut."""
    draw = random.Random(0)
    return [[n, max(0, n - draw.randint(5, 40))] if n % 4 == 3 else [n] for n in range(count)]


def save_model(wiring: Wiring, path: Path) -> None:
    nodes = [
        helper.make_node(
            "Add" if len(reads) == 2 else "Relu", [f"t{r}" for r in reads], [f"t{n}"], f"layer{n}"
        )
        for n, reads in enumerate(wiring, 1)
    ]
    first, last = (
        helper.make_tensor_value_info(f"t{n}", onnx.TensorProto.FLOAT, (1, 8, 4, 4))
        for n in (0, len(nodes))
    )
    graph = helper.make_graph(nodes, "net", [first], [last])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)]), path)


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        for _ in range(rounds):
            work()
        times.append((time.process_time() - start) / rounds)
    return min(times)


def measure(document: Document, panel: GraphPanel, job: Job, rounds: int) -> list[float]:
    canvas = panel.canvas

    def show(survey: Survey | None) -> None:
        with uncollected():  # as the worker's answers are read
            received = pickle.loads(pickle.dumps(survey))
        document.set_survey(received)
        panel.repaint()

    def draw() -> None:
        survey = document.survey
        assert survey
        drawing = lay_out(survey.drawing.outline, survey.drawing.notes)
        show(survey._replace(drawing=drawing, optimized=drawing))

    def pan(zoom: float) -> None:
        canvas.set_zoom(zoom)
        for frame in range(FRAMES):
            canvas.go_to(canvas.sceneRect().center() + QPointF(0, 60 * frame / zoom))
            panel.repaint()

    whole = seconds(lambda: show(survey_model(job, None)), rounds)
    return [
        whole,
        seconds(draw, rounds),
        *(seconds(partial(pan, zoom)) / FRAMES for zoom in (1, 0.2)),
    ]


def main() -> None:
    document = Document(application())
    panel = GraphPanel(document)
    panel.resize(750, 660)
    panel.show()
    application().processEvents()
    print(f"{LARGE} nodes against {SMALL}")
    titles = "from the file", "drawing", "frame of a pan", "frame, zoomed out"
    print(f"{'':10}" + "".join(f"{title:>22}" for title in titles))
    with tempfile.TemporaryDirectory() as folder:
        job = Job(model=Path(folder, "net.onnx"))
        for kind in (repeated, varied, one_block):
            times = []
            for count in (SMALL, LARGE):
                save_model(kind(count), job.model)
                times.append(measure(document, panel, job, LARGE // count))
            cells = (f"{b / a:.1f}× ({1000 * b:.0f} ms)" for a, b in zip(*times, strict=True))
            print(f"{kind.__name__:10}" + "".join(f"{cell:>22}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
