"""The views, in the order of the column at the left. A new view is one more entry here."""

from collections.abc import Callable
from typing import Any

from studio.widgets.basics import AnyWidget
from studio.widgets.lazy_view import LazyTabs, LazyView
from studio.window.builders import Builders


class View(LazyView[AnyWidget]):
    def __init__(
        self,
        icon: str,
        title: str,
        purpose: str,
        build: Callable[[], AnyWidget],
        command_line: str = "",
        *,
        shows_tensors: bool = False,
        shows_results: bool = False,
    ) -> None:
        """Its icon is also its name. `command_line` is as command_bar.py describes."""
        super().__init__(icon, build)
        self.title, self.purpose, self.command_line = title, purpose, command_line
        self.shows_tensors = shows_tensors  # the tensor dock helps beside it
        self.shows_results = shows_results  # so a run that starts from it need not turn to Results


class Views(LazyTabs):
    """Tabs without their bar."""

    def __init__(self, build: Builders) -> None:
        super().__init__()
        self.setObjectName("views")
        self.tabBar().hide()
        self.graph = View(
            "graph",
            self.tr("Graph"),
            self.tr("The layers, before and after conversion"),
            build.graph,
            "check {job}",
            shows_tensors=True,
        )
        self.results = View(
            "results",
            self.tr("Results"),
            self.tr("The last run at a glance"),
            build.results,
            "run {job}",
            shows_tensors=True,
        )
        self.diagnosis = View(
            "diagnosis",
            self.tr("Diagnosis"),
            self.tr("What costs accuracy, and how to win it back"),
            build.diagnosis,
            "run {job} --fix",
            shows_results=True,
        )
        self.layers = View(
            "table",
            self.tr("Layers"),
            self.tr("Each layer's error, to sort"),
            build.layers,
            "compare {job}",
            shows_tensors=True,
            shows_results=True,
        )
        accuracy = View(
            "accuracy",
            self.tr("Accuracy"),
            self.tr("Error along the network, runs and tuning"),
            build.accuracy,
            "history {job}",
            shows_tensors=True,
            shows_results=True,
        )
        evaluation = View(
            "evaluate",
            self.tr("Evaluate"),
            self.tr("Accuracy on the whole test set"),
            build.evaluation,
            "evaluate {job}",
        )
        performance = View(
            "gauge",
            self.tr("Performance"),
            self.tr("Estimated time and memory on the chip"),
            build.performance,
            "profile {job}",
            shows_results=True,
        )
        chips = View(
            "chip",
            self.tr("Chips"),
            self.tr("The same network on every chip"),
            build.chips,
            "profile {job} --all-targets",
        )
        sweep = View(
            "sweep",
            self.tr("Sweep"),
            self.tr("Every job on many chips and precisions"),
            build.sweep,
            "bench {job} --target all",
        )
        board = View(
            "board",
            self.tr("Board"),
            self.tr("A board's dumps against the simulator"),
            build.board,
            "compare {job} --dumps FOLDER",
        )
        self.editor = View(
            "editor",
            self.tr("Editor"),
            self.tr("The prototxt as text. The graph follows it."),
            build.editor,
        )
        self.settings = View(
            "settings",
            self.tr("Settings"),
            self.tr("The model, its samples and the chip"),
            build.settings,
            "run {job} --set KEY=VALUE",
        )
        self.all: list[View[Any]] = [
            *(self.graph, self.results, self.diagnosis, self.layers, accuracy, evaluation),
            *(performance, chips, sweep, board, self.editor, self.settings),
        ]
        for view in self.all:
            self.addTab(view, view.title)

    @property
    def current(self) -> View[Any]:
        return self.all[self.currentIndex()]

    def named(self, name: str) -> View[Any]:
        return next(view for view in self.all if view.objectName() == name)
