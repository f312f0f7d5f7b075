"""What the simulating worker does for the inspector. Heavy imports are made late."""

import time
import weakref
from typing import TYPE_CHECKING, Literal

from engine.analysis.inspection import Inspection, Part
from engine.analysis.report import LayerReport
from engine.config.job import Job
from studio.worker import tasks

if TYPE_CHECKING:
    from engine.analysis.weights import Planned
    from engine.pipeline import Run

Lack = Literal["forgotten", "absent", "changed"]

_plans: "dict[int, Planned]" = {}  # by the identity of their run


def inspect_constant(job: Job, ended: float, shown: LayerReport, part: Part) -> Inspection | Lack:
    """`ended` is when the run did. A model saved since then is not the one that it converted."""
    from engine.analysis import weights
    from engine.net.network import CpuLayer

    run = tasks._last_run
    if run is None or run.report.job != job.name or shown not in run.report.layers:
        return "forgotten"
    layer = list(run.network.layers())[shown.index]
    if isinstance(layer, CpuLayer) or weights.stored_constant(layer, part) is None:
        return "absent"
    planned = _planned(job, ended, run)
    return "changed" if planned is None else weights.inspect_constant(layer, part, planned)


def _planned(job: Job, ended: float, run: "Run") -> "Planned | None":
    """Made when first asked for, and let go with the run."""
    from engine.analysis.weights import plan_again
    from engine.pipeline.loading import load_model, recipe_of, target_of
    from engine.pipeline.stored import runs_compiled_file

    if id(run) not in _plans:
        if runs_compiled_file(job):
            return {}
        files = [file for file in (job.model, job.weights) if file]
        if any(not file.exists() or ended < file.stat().st_mtime <= time.time() for file in files):
            return None
        model = load_model(job)
        _plans[id(run)] = plan_again(model, target_of(job), recipe_of(job, model), run.network)
        weakref.finalize(run, _plans.pop, id(run))
    return _plans[id(run)]
