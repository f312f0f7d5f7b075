"""What stands behind the headline: the calibration, the stages and the batch."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.profile.figures import amount, duration, size
from engine.profile.result import Profile
from studio.widgets.basics import column, frame, label, scrolling


class Basis(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.calibration, self.details = label(wrap=True), label(look="muted", wrap=True)
        for words in (self.calibration, self.details):
            words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        page = column(self.calibration, self.details, None, margins=(16, 12, 16, 8))
        self.setLayout(column(scrolling(frame(page, "canvas"))))

    def show_profile(self, profile: Profile) -> None:
        stages, batch = profile.stages, profile.batch
        lines = [
            self.tr("{}MACs, at a clock of {:g} MHz.").format(
                amount(profile.macs), profile.clock_mhz
            ),
            self.tr(
                "Before the NPU {}, the network {}, after it {}. Pipelined, each has a core "
                "of its own and the slowest sets the pace."
            ).format(
                *map(
                    duration, (stages.preprocessing_ms, stages.network_ms, stages.postprocessing_ms)
                )
            ),
            self.tr("The arena takes {}, of which at most {} is live at one time.").format(
                size(profile.arena_bytes), size(profile.peak_live_bytes)
            ),
        ]
        if batch.size > 1:
            words = self.tr("In a batch of {}, a sample takes about {} and moves {} of DRAM.")
            costs = duration(batch.ms_per_sample), size(batch.dram_bytes_per_sample)
            lines.append(words.format(batch.size, *costs))
        self.calibration.setText(profile.calibration)
        self.details.setText("\n".join(lines))
