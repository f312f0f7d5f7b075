"""The cost of a run at a glance: four figures, and how full each memory gets."""

from PySide6.QtWidgets import QProgressBar, QWidget

from engine.profile import figures
from engine.profile.result import MemoryUse, Profile
from studio import text
from studio.panels.results.summary import FigureCard
from studio.widgets.basics import Line, column, row

STEPS = 1000
MEMORY_LEVELS = 4


class Meter(QWidget):
    """One memory. DRAM has no bar, since its size is the board's."""

    def __init__(self) -> None:
        super().__init__()
        self.words = Line(look="hint")
        self.bar = QProgressBar(textVisible=False, maximum=STEPS)
        self.setLayout(column(self.words, self.bar, None, gap=2, margins=(4, 0, 4, 0)))

    def show_use(self, use: MemoryUse) -> None:
        used = figures.size(use.used_bytes)
        if use.capacity_bytes:
            used = self.tr("{} of {}").format(used, figures.size(use.capacity_bytes))
            self.bar.setValue(min(STEPS, STEPS * use.used_bytes // use.capacity_bytes))
        self.words.setText(f"{text.translated(use.title)}: {used}")
        self.bar.setVisible(bool(use.capacity_bytes))


class Headline(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cards = [FigureCard() for _ in range(4)]
        self.meters = [Meter() for _ in range(MEMORY_LEVELS)]
        meters = row()
        for meter in self.meters:
            meters.addWidget(meter, 1)
        self.setLayout(column(row(*self.cards), meters, gap=6, margins=(12, 10, 12, 6)))

    def show_profile(self, profile: Profile) -> None:
        for card, figure in zip(self.cards, self._figures(profile), strict=True):
            for line, words in zip(card.lines, figure, strict=True):
                line.setText(words)
        self.cards[0].lines[1].setToolTip(text.tooltip(profile.calibration))
        for place, meter in enumerate(self.meters):
            meter.setVisible(place < len(profile.memories))
        for meter, use in zip(self.meters, profile.memories, strict=False):
            meter.show_use(use)

    def _figures(self, profile: Profile) -> list[tuple[str, str, str]]:
        quickest, slowest = profile.latency_range_ms
        each_run = profile.frames_per_second * profile.latency_ms / 1e3
        pipelined = profile.pipelined_frames_per_second * profile.latency_ms / 1e3

        def frames(gain: float) -> str:
            return (
                figures.interval(gain * 1e3 / slowest, gain * 1e3 / quickest) if quickest else "–"
            )

        return [
            (
                self.tr("Latency on {}").format(profile.target),
                figures.latency(profile.latency_range_ms),
                self.tr("best guess {}").format(figures.duration(profile.latency_ms)),
            ),
            (
                self.tr("Frames per second"),
                frames(each_run),
                self.tr("{} pipelined").format(frames(pipelined)),
            ),
            (
                self.tr("DRAM traffic per run"),
                figures.size(profile.dram_bytes),
                self.tr("about {}").format(figures.bandwidth(profile.dram_bandwidth)),
            ),
            (
                self.tr("MAC utilisation"),
                figures.share(profile.mac_utilisation),
                self.tr("{} of MACs on the NPU").format(figures.share(profile.npu_mac_share)),
            ),
        ]
