"""All that a check may consult, and the trial of a fix."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from engine.analysis.diagnosis.finding import Finding, Fix, Gain
from engine.analysis.diagnosis.fixing import fixed_job
from engine.analysis.diagnosis.noise import Weighed, weighed_layers
from engine.analysis.diagnosis.witness import Witness
from engine.analysis.report import Guess
from engine.config.job import Job
from engine.errors import InputError
from engine.events import counted, quietly
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.net.layers import AnyLayer
from engine.net.network import Network
from engine.quantize.calibration import float_values
from engine.quantize.drafting import Draft
from engine.quantize.tuning.judge import Judge, decibels
from engine.simulate.functional import Simulator
from engine.targets.target import Target
from engine.vision import Samples
from engine.vision.samples import Sample

HEALTHY_DB = 25.0  # of the results: above this no layer is suspected
POOR_DB = 21.0  # below this a cause is reported even if its fix cannot be tried
WORTHWHILE_DB = 3.0  # half the noise


@dataclass
class Case:
    job: Job
    model: Model
    target: Target
    network: Network
    draft: Draft  # the same layers, with float weights
    judge: Judge
    witness: Witness
    samples: Samples
    calibration: Samples | None
    convert: Callable[[Job], Network]
    samples_of: Callable[[Job], Samples]
    best_classes: Callable[[Arrays, Sample], Sequence[Sequence[Guess]]]  # for each item, if any
    _confirmed: list[Fix] = field(default_factory=list)

    @cached_property
    def studied(self) -> list[Arrays]:
        return [self.samples[index].inputs for index in range(len(self.witness.results))]

    @cached_property
    def sqnr(self) -> float:
        """Of the results, with the fixes that have been confirmed so far."""
        return decibels(self.judge.noise(self.witness.results, self._expected))

    @property
    def untreated(self) -> list[Weighed]:
        """The weighted layers that no confirmed fix has widened or moved."""
        job = fixed_job(self.job, self._confirmed)
        treated = {*job.wide_weights, *job.cpu_layers} - set(self.job.wide_weights)
        return [each for each in self._weighed if each.name not in treated]

    @property
    def has_16_bits(self) -> bool:
        return 16 in self.target.precisions

    @property
    def is_tuned(self) -> bool:
        return self.network.tuning is not None

    def writer(self, tensor: str) -> AnyLayer | None:
        return self.draft.demands.writers.get(tensor)

    def readers(self, tensor: str) -> list[AnyLayer]:
        return self.draft.demands.readers.get(tensor, [])

    def name_of(self, tensor: str) -> str:
        """The user's name for the layer that writes it."""
        writer = self.writer(tensor)
        return self._authors.get(tensor, writer.sources[-1] if writer else tensor)

    def confirmed(self, suspect: Finding, fixes: Iterable[Fix]) -> Finding | None:
        """The finding with the first fix that proves worthwhile, on top of those before it.

        Tuning takes too long to repeat, so after it the suspect's own estimate stands.
        """
        for fix in fixes:
            if self.is_tuned:
                return replace(suspect, fix=fix) if self.sqnr < POOR_DB else None
            if gain := self.gain_of(fix):
                self._confirmed.append(fix)
                self.sqnr = gain.after
                return replace(suspect, fix=fix, gain=gain)
        return None

    def gain_of(self, fix: Fix) -> Gain | None:
        """None unless it is worthwhile."""
        try:
            with quietly():
                network = self.convert(fixed_job(self.job, [*self._confirmed, fix]))
        except InputError:  # the target cannot do it
            return None
        simulator = Simulator(network)
        results = [self.judge.results(simulator.trace(each), network) for each in self.studied]
        if results[0].keys() != self._expected[0].keys():
            return None
        after = decibels(self.judge.noise(results, self._expected))
        measure = f"SQNR of the results, on {counted(len(results), 'test sample')}"
        measure += ", after the fixes above" * bool(self._confirmed)
        is_worthwhile = after >= self.sqnr + WORTHWHILE_DB
        return Gain("measured", measure, "dB", self.sqnr, after) if is_worthwhile else None

    @cached_property
    def _weighed(self) -> list[Weighed]:
        return list(weighed_layers(self.witness, self.draft, self.is_tuned))

    @cached_property
    def _expected(self) -> list[Arrays]:
        names = self.judge.tensors
        if len(self.witness.expected[0]) == len(names):
            return self.witness.expected
        # A rewrite has made a result that the user's model lacks.
        values = float_values(self.draft.simplified, names, map(self.model.checked, self.studied))
        return [{name: each[name] for name in names} for each in values]

    @cached_property
    def _authors(self) -> dict[str, str]:
        return {t: layer.name for layer in self.model.layers.values() for t in layer.outputs}


def sources(of: Iterable[AnyLayer]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for layer in of for name in layer.sources))


def others(names: Sequence[str]) -> str:
    """A sentence about all but the first, if there are any."""
    named = ", ".join(f"'{name}'" for name in names[1:4])
    more = f" and {len(names) - 4} more" if len(names) > 4 else ""
    return f" The same happens at {named}{more}." if named else ""
