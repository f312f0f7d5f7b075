"""What the simulating worker does for the inspector. Heavy imports are made late."""

import weakref
from typing import TYPE_CHECKING, Literal

from engine.analysis.inspection import Inspection, Part
from engine.analysis.report import LayerReport
from engine.config.job import Job
from studio.worker import tasks

if TYPE_CHECKING:
    from engine.analysis.weights import Planned
    from engine.pipeline import Run

Lack = Literal["forgotten", "absent"]

_plans: "dict[int, Planned]" = {}  # by the identity of their run


def inspect_constant(job: Job, shown: LayerReport, part: Part) -> Inspection | Lack:
    from engine.analysis import weights
    from engine.net.network import CpuLayer

    run = tasks.last_run()
    if run is None or run.report.job != job.name or shown not in run.report.layers:
        return "forgotten"
    layer = list(run.network.layers())[shown.index]
    if isinstance(layer, CpuLayer) or weights.stored_constant(layer, part) is None:
        return "absent"
    return weights.inspect_constant(layer, part, _planned(job, run))


def _planned(job: Job, run: "Run") -> "Planned":
    """Made when first asked for, and let go with the run."""
    from engine.analysis.weights import float_layers
    from engine.pipeline.loading import recipe_of, target_of

    # The run's own model: the file may have changed since, or lack marks that were not saved.
    model = run.model
    if model is None or run.program is None:
        return {}
    if id(run) not in _plans:
        _plans[id(run)] = float_layers(
            model, target_of(job), recipe_of(job, model), run.program.hardware, run.network.gains
        )
        weakref.finalize(run, _plans.pop, id(run))
    return _plans[id(run)]
