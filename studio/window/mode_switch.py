"""The toolbar's switch between executing the compiled program and simulating layer by layer."""

from typing import NamedTuple

from engine.config.fields import field_spec
from studio.state.config_settings import field_key
from studio.state.document import Document
from studio.widgets.basics import Segments
from studio.widgets.form import Settings

JOB_KEY, CONFIG_KEY = "mode", "is_simulation"


class Setting(NamedTuple):
    owner: Settings
    key: str
    values: tuple[str, str]  # for Chip and for Simulation
    default: object


class ModeSwitch(Segments):
    def __init__(self, document: Document) -> None:
        super().__init__(
            (self.tr("Chip"), self.tr("Execute the compiled instructions on a model of the chip")),
            (self.tr("Simulation"), self.tr("Simulate layer by layer: the same numbers, sooner")),
        )
        self._document = document
        self.chosen.connect(self._store)
        document.job_changed.connect(self._load)
        document.edited.connect(self._load)

    def _setting(self) -> Setting:
        """The config's key if it has one, unless the project overrides that."""
        document, vendor = self._document, self._document.vendor
        key = vendor.config.dialect.find(CONFIG_KEY) if vendor else None
        if vendor and key and not document.text(JOB_KEY):
            return Setting(vendor, field_key(CONFIG_KEY), ("0", "1"), key.default)
        return Setting(document, JOB_KEY, ("chip", "functional"), field_spec(JOB_KEY).default)

    def _load(self) -> None:
        if self._document.project:
            owner, key, (chip, _), default = self._setting()
            self.choose(0 if (owner.text(key) or str(default)) == chip else 1)

    def _store(self, index: int) -> None:
        owner, key, values, _ = self._setting()
        owner.set_text(key, values[index])
