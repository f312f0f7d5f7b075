"""For outputs whose meaning is not known: how nearly they point the way that float's do."""

import numpy as np

from engine.analysis.metrics import ErrorMeter
from engine.errors import InputError
from engine.evaluation.intervals import bootstrap, mean_of
from engine.evaluation.measures.base import Measure, SampleSet
from engine.evaluation.result import Agreement, Metric

NOTICEABLE_COSINE = 0.99

Outputs = dict[str, np.ndarray]


def _worst_output(reference: Outputs, quantized: Outputs, *_: object) -> tuple[float, str]:
    cosines = []
    for name, values in reference.items():
        meter = ErrorMeter()
        meter.add(values, quantized[name])
        error = meter.result()  # none if the shapes depend on the data, and differ
        cosines.append((error.cosine if error else 0.0, name))
    return min(cosines)


class TensorMeasure(Measure):
    task = "tensors"
    judge = staticmethod(_worst_output)

    def __init__(self, test: SampleSet) -> None:
        super().__init__(test)
        if test.job.ground_truth is not None:
            raise InputError("ground_truth cannot be used until task says what the outputs mean")
        self._cosines = np.zeros(test.count)

    def add(self, place: int, outcome: tuple[float, str]) -> None:
        self._cosines[place], name = outcome
        if outcome[0] < NOTICEABLE_COSINE:
            self.note_change(place, 0, None, "", f"cosine {outcome[0]:.4f} in {name}")

    def metrics(self) -> dict[str, Metric]:
        return {}

    def agreement(self) -> dict[str, Agreement]:
        return bootstrap(len(self._cosines), mean_of("cosine", self._cosines))
