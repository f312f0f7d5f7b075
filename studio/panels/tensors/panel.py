"""The selected layer's output on the selected sample, or its weights, in float and quantized."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QPushButton, QWidget

from engine.analysis.inspection import Inspection, Part
from engine.net.coding import PerChannel
from studio import text
from studio.panels.tensors.saving import SaveButton
from studio.panels.tensors.views import Views
from studio.state.document import Document
from studio.state.result import Advice
from studio.widgets.basics import (
    CENTER,
    Line,
    Notice,
    Pages,
    Segments,
    column,
    frame,
    label,
    row,
    styled,
    tool_button,
)

PARTS: tuple[Part, ...] = "output", "weights", "bias"
PATIENCE_MS = 250  # for so long the last tensor stays in view, so that quick changes do not flicker
ENLARGED = 0.85  # of the screen


class TensorPanel(QWidget):
    constant_wanted = Signal(object)  # a Part, or None when none is; `show_tensor` takes the answer

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._selection = document, document.selection
        self.name, self._facts = Line(look="heading"), Line(look="hint")
        self.reason, self.sample = Notice("warning"), QComboBox()
        self.part = Segments(
            (self.tr("Output"), self.tr("What the layer gives for one sample")),
            (self.tr("Weights"), self.tr("As the chip has them, with any batch norm folded in")),
            (self.tr("Bias"), self.tr("As the chip has it, with any batch norm folded in")),
        )
        self.save_button = SaveButton(document)
        tip = self.tr("Open the inspector in a large window of its own")
        self.enlarge_button = styled(tool_button("enlarge", tip, self._enlarge), "segment")
        self.enlarge_button.setText(self.tr("Enlarge"))
        self.enlarge_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.views = views = Views()
        self.details, self.channel, self.values = views.tabs, views.channel, views.values
        self.pages = Pages("tensor", views, look="")
        self.gains = label(look="hint", wrap=True)
        self._header = self._make_header()
        self._body = frame(column(self._header, self.pages, gap=0))
        self._stand_in = self._make_stand_in()
        self.large_window: QDialog | None = None
        self._layout = column(self._stand_in, self._body)
        self.setLayout(self._layout)
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MS)

        self._patience.timeout.connect(self._show_waiting)
        self.part.chosen.connect(self._refresh)
        self.sample.activated.connect(self._selection.select_sample)
        self._selection.sample_changed.connect(self._follow_sample)
        self._selection.sample_changed.connect(self._expect)
        self._selection.layer_changed.connect(self._expect)
        document.result_changed.connect(self._list_samples)
        document.inspection_changed.connect(self._refresh)
        self._list_samples()
        self._refresh()

    def _make_header(self) -> QWidget:
        policy = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        self.sample.setSizeAdjustPolicy(policy)
        self.sample.setToolTip(self.tr("The sample that the network is fed"))
        self.sample.setAccessibleName(self.tr("Sample"))
        self.sample.setMaximumWidth(420)
        title = row(self.name, self.save_button, self.enlarge_button, gap=2)
        title.setStretchFactor(self.name, 1)
        choices = row(self.part, self.sample)
        choices.setStretchFactor(self.sample, 1)
        choices.addStretch(0)
        choices.addStrut(28)
        heading = column(title, self._facts, self.gains, gap=0)
        return frame(column(heading, self.reason, choices, margins=(12, 6, 12, 8)))

    def _make_stand_in(self) -> QWidget:
        words = label(self.tr("The inspector is in its own window."), "muted", wrap=True)
        words.setAlignment(CENTER)
        self.return_button = QPushButton(self.tr("Bring it back"))
        self.return_button.clicked.connect(self._close_large_window)
        stand_in = frame(column(None, words, row(None, self.return_button, None), None))
        stand_in.hide()
        return stand_in

    def _list_samples(self) -> None:
        report = self._document.report
        self.sample.clear()
        names = [sample.name for sample in report.samples] if report else []
        in_one_folder = len({name.rpartition("/")[0] for name in names}) == 1
        self.sample.addItems([n.rpartition("/")[2] for n in names] if in_one_folder else names)
        self._follow_sample()
        if report is None:
            self._close_large_window()

    def _follow_sample(self) -> None:
        self.sample.setCurrentIndex(self._selection.sample)

    def _expect(self) -> None:
        """Advice for the new selection may be here already. A tensor never is."""
        self.constant_wanted.emit(None)
        if self._selection.layer is not None and not isinstance(self._document.inspection, Advice):
            self._patience.start()
        elif self._selection.layer is not None:
            self._refresh()

    def _refresh(self) -> None:
        part, inspection = PARTS[self.part.index], self._document.inspection
        self.sample.setVisible(part == "output")
        if part == "output" or self._selection.layer is None:
            self.constant_wanted.emit(None)
            self.show_tensor(inspection or self._first_advice())
        else:
            self._patience.start()
            self.constant_wanted.emit(part)

    def _first_advice(self) -> Advice:
        if self._document.report:
            advice = self.tr("Click one in the graph or in the table of layers.")
            return Advice(self.tr("Pick a layer"), advice)
        advice = self.tr("Press F5, then pick a layer to see float beside quantized.")
        return Advice(self.tr("No tensors yet"), advice)

    def _show_waiting(self) -> None:
        self.show_tensor(Advice(self.tr("Fetching the tensor…")))

    def show_tensor(self, tensor: Inspection | Advice) -> None:
        self._patience.stop()
        index = self._selection.layer
        self._header.setVisible(index is not None)
        if index is not None:
            layer = self._document.layers[index]
            self.name.setText(layer.name)
            self._facts.setText(layer.kind)
            self.reason.tell(self.tr("On the CPU: {}").format(layer.reason) if layer.reason else "")
        self.gains.setText(self._gains_in_words(tensor) if isinstance(tensor, Inspection) else "")
        self.gains.setVisible(bool(self.gains.text()))
        if isinstance(tensor, Inspection):
            self._facts.setText(self._describe(tensor))
            self.save_button.offer(tensor)
            self.views.show_inspection(tensor)
            self.pages.show_content()
        else:
            self.save_button.offer(None)
            self.views.clear()
            self.pages.show_advice(*tensor)

    def _describe(self, inspection: Inspection) -> str:
        coding = str(inspection.coding)
        if isinstance(inspection.coding, PerChannel) and PARTS[self.part.index] == "bias":
            coding = self.tr("integers, in the input's scale × each filter's")
        return text.dotted(text.shape(inspection.planes.shape), coding)

    def _gains_in_words(self, inspection: Inspection) -> str:
        if inspection.gains is None:
            return ""
        kept, sentences = inspection.gains[inspection.gains != 0], []
        if (kept != 1).any():
            scaled = self.tr("Tuning gave the channels gains of {:.3g} to {:.3g}, in float too.")
            sentences.append(scaled.format(kept.min(), kept.max()))
        if removed := inspection.gains.size - kept.size:
            sentences.append(
                self.tr("Constant channels that tuning set to zero: {}.").format(removed)
            )
        return " ".join(sentences)

    def _enlarge(self) -> None:
        self.large_window = window = QDialog(self, Qt.WindowType.Window)
        window.setWindowTitle(self.tr("Tensor inspector"))
        window.setLayout(column(self._body))
        window.resize(self.screen().availableSize() * ENLARGED)
        window.finished.connect(self._take_back)
        self.enlarge_button.hide()
        self._stand_in.show()
        window.show()

    def _close_large_window(self) -> None:
        if self.large_window:
            self.large_window.reject()

    def _take_back(self) -> None:
        assert self.large_window
        self._stand_in.hide()
        self._layout.addWidget(self._body)
        self._body.show()
        self.enlarge_button.show()
        self.large_window.deleteLater()
        self.large_window = None
