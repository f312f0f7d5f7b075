"""A sample as the network gets it, and whether the network seems used to such values."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from engine.config.presets import PRESETS
from studio import text
from studio.dialogs.new_project.tasks import Judgement, Preview
from studio.widgets.basics import CENTER, Line, Notice, column, frame, label, row, styled

SIDE = 150


def _show_picture(place: QLabel, image: QImage) -> None:
    place.clear()
    if not image.isNull():
        density = place.devicePixelRatioF()
        room, modes = QSize(SIDE, SIDE) * density, Qt.TransformationMode
        # Enlarged pixels stay square, so that it shows how few there are.
        mode = modes.SmoothTransformation if image.width() > SIDE else modes.FastTransformation
        picture = QPixmap.fromImage(image.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, mode))
        picture.setDevicePixelRatio(density)
        place.setPixmap(picture)


class PreviewCard(QWidget):
    preset_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.original, self.prepared = QLabel(), QLabel()
        for place in (self.original, self.prepared):
            place.setFixedSize(SIDE, SIDE)
            place.setAlignment(CENTER)
        self.prepared.setToolTip(
            self.tr("Resized and cropped. The least value is drawn black, and the greatest white.")
        )
        self._name, self._shape = Line(look="hint"), Line(look="hint")
        self.ranges = label(wrap=True)
        self.next_sample = styled(QPushButton(self.tr("Next sample"), autoDefault=False), "link")
        self.verdict, self.warning = label(look="muted", wrap=True), Notice("warning")
        self._offer = label(self.tr("These draw no warning:"), "hint")
        self.offers = {
            p: styled(QPushButton(text.translated(p.title), autoDefault=False), "link")
            for p in PRESETS
        }
        for preset, button in self.offers.items():
            button.clicked.connect(lambda _=False, preset=preset: self.preset_chosen.emit(preset))
        self._source = frame(column(self.original, self._name, gap=3))
        self._pictures = frame(row(self._source, column(self.prepared, self._shape, gap=3), None))
        parts = column(
            row(label(self.tr("What the network sees"), "heading"), None, self.next_sample),
            self._pictures,
            self.ranges,
            self.verdict,
            self.warning,
            column(self._offer, *(row(button, None) for button in self.offers.values()), gap=0),
            None,
            margins=(16, 12, 12, 12),
        )
        self.setLayout(column(frame(parts, "card")))
        self.setFixedWidth(2 * SIDE + 44)
        self.show_nothing("")

    def show_nothing(self, reason: str) -> None:
        for part in (self._pictures, self.next_sample, self.ranges):
            part.hide()
        self.show_unjudged(reason)

    def show_preview(self, found: Preview) -> None:
        original = QImage()
        if found.original:
            reader = QImageReader(str(found.original))
            reader.setAutoTransform(True)
            original = reader.read()
        _show_picture(self.original, original)
        if (pixels := found.pixels) is not None:
            height, width, _ = pixels.shape
            image = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
            _show_picture(self.prepared, image.copy())
        self._source.setVisible(not original.isNull())  # an item of an array has no file to show
        self._name.setText(found.name)
        title = found.name if original.isNull() else self.tr("Input")
        self._shape.setText(text.dotted(title, text.shape(found.shape)))
        spans = [
            self.tr("{} {:.3g} to {:.3g}").format(letter, low, high).strip()
            for letter, low, high in found.ranges
        ]
        self.ranges.setText(self.tr("Values: {}").format(text.dotted(*spans)))
        self.ranges.show()
        self._pictures.setVisible(pixels is not None)
        self.next_sample.setVisible(found.count > 1)

    def show_unjudged(self, reason: str) -> None:
        self.verdict.setText(reason)
        self.verdict.setVisible(bool(reason))
        self.warning.tell("")
        for part in (self._offer, *self.offers.values()):
            part.hide()

    def show_judgement(self, found: Judgement) -> None:
        words = f"{self._conclusion(found)} {self._reason(found)}"
        self.show_unjudged("" if found.is_warning else words)
        self.warning.tell(words if found.is_warning else "")
        self._offer.setVisible(bool(found.better))
        for preset in found.better:
            self.offers[preset].show()

    def _conclusion(self, found: Judgement) -> str:
        return {
            "matches": self.tr("✓ The values are about the size seen in training."),
            "plausible": self.tr("No gross error shows."),
            "indifferent": self.tr("The scale hardly changes which class wins."),
            "too_large": self.tr("The values look too large for this model."),
            "too_small": self.tr("The values look too small for this model."),
            "off_centre": self.tr("The mean looks wrong for this model."),
        }[found.verdict]

    def _reason(self, found: Judgement) -> str:
        if found.verdict == "plausible":
            words = self.tr("This model keeps no record of its training values: check the source.")
        elif found.verdict == "off_centre":
            words = self.tr("Layer '{0}' gets values {1:.3g} deviations from its stored mean.")
        elif found.evidence == "batch_norm":
            words = self.tr("Layer '{0}' gets {1:.3g} times the spread that it has stored.")
        elif found.evidence == "first_layer":
            words = self.tr("Layer '{0}' answers with a spread of {1:.3g}; 0.1 to 100 is usual.")
        elif found.verdict == "too_small":
            words = self.tr("Its outputs hardly differ from one sample to the next.")
        else:
            words = self.tr("Its last layer gives values of about {1:.0f}; under 30 is usual.")
        return words.format(found.layer, found.figure)
