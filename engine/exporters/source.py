"""What every exporter is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from engine.config.job import Job
from engine.errors import InputError
from engine.graph.model import Model
from engine.net.compiled_file import Compiled
from engine.net.network import Network
from engine.quantize.recipe import Recipe
from engine.targets.target import Target
from engine.vision.samples import Sample

NEEDS_MODEL = (
    "from the float model, which a compiled file does not hold: "
    "export from the model or the project that it was made from"
)
_TEST_SAMPLES = 2  # in a bundle


@dataclass(frozen=True)
class Source:
    """A quantized network, and whatever is still known of how it was made.

    Integer formats are written from the network: tuning changes its weights from the model's.
    """

    name: str  # the stem of the files: safe in C and as a file name
    compiled: Compiled
    target: Target | None = None  # None if a compiled file names one that is not built in
    model: Model | None = None  # as imported
    recipe: Recipe = field(default_factory=Recipe)
    job: Job | None = None
    # A job's are `Samples`, read when asked for. `engine.convert` keeps the first of its own.
    calibration: Sequence[Sample] = ()
    evaluation: Sequence[Sample] = ()

    @property
    def network(self) -> Network:
        return self.compiled.network

    @property
    def samples(self) -> list[Sample]:
        """A few, to test a board with."""
        return list(islice(self.evaluation, _TEST_SAMPLES))

    def float_model(self, format: str) -> tuple[Model, Target]:
        """For the formats that are written from the model, and not from the network alone."""
        if self.model is None or self.target is None:
            raise InputError(f"the {format} format is written {NEEDS_MODEL}")
        return self.model, self.target
