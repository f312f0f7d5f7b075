"""What a job's network costs on its target, and on all the others."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine.analysis.chips import TargetRow
from engine.analysis.metrics import ErrorMeter
from engine.compiler import program_of
from engine.config.job import Job
from engine.errors import InputError
from engine.events import log, quietly, track
from engine.files import write_atomically
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.net.compiled_file import Compiled
from engine.net.network import Network
from engine.pipeline.checking import check_model
from engine.pipeline.converting import compile_model
from engine.pipeline.destinations import without_dumps
from engine.pipeline.feeding import (
    evaluation_samples,
    has_calibration,
    has_samples,
    preprocessing_of,
)
from engine.pipeline.journal import journal
from engine.pipeline.loading import FOR_ANY_TARGET, load_model
from engine.pipeline.stored import open_stored, runs_compiled_file
from engine.profile.disassembly import disassemble
from engine.profile.estimation import estimate, estimate_in_detail
from engine.profile.exports import chrome_trace, tidl_performance_csv
from engine.profile.result import Profile
from engine.quantize.histogram import Histogram
from engine.simulate.functional import Simulator
from engine.targets.target import Target, builtin_targets

SAMPLES_COMPARED = 8


def profile_job(job: Job, stem: Path) -> Profile:
    """Also writes the disassembly, the timeline and the layer table, under names from `stem`."""
    with journal(job):
        if runs_compiled_file(job):
            compiled = open_stored(job)[1]
        else:
            model = load_model(job)
            check_model(job, model)
            compiled = compile_somehow(without_dumps(job), model)
        program = program_of(compiled)
        detail = estimate_in_detail(program)
        profile = detail.profile
        files = {
            ".asm.txt": disassemble(program).encode(),
            ".trace.json": chrome_trace(profile, detail.timeline),
            ".perf.csv": tidl_performance_csv(profile).encode(),
        }
        for ending, content in files.items():
            write_atomically(stem.with_name(stem.name + ending), content)
        log.info("Wrote %s with the endings %s", stem, ", ".join(files))
    return profile


def compare_targets(job: Job) -> list[TargetRow]:
    """The job on every built-in target, in 8 bits with each one's usual scheme."""
    if runs_compiled_file(job):
        raise InputError(
            "a compiled network is for one target: compare its source model", job.model
        )
    load_model(job).require_runnable()
    # Marks change the graph, so targets that read them cannot share the others' histograms.
    measured: dict[bool, dict[str, Histogram]] = defaultdict(dict)
    rows = []
    for target in track(builtin_targets().values(), "Comparing chips"):
        with quietly():
            rows.append(_row(_on_target(job, target), target, measured[target.reads_marks]))
        log.info("Converted for %s", target.name)
    return rows


def _on_target(job: Job, target: Target) -> Job:
    usual = FOR_ANY_TARGET | {"precision": Job.model_fields["precision"].default}
    return without_dumps(job).model_copy(update=usual | {"target": target.name})


def _row(job: Job, target: Target, measured: dict[str, Histogram]) -> TargetRow:
    try:
        model = load_model(job)
        check = check_model(job, model)
        as_stated = _compiled_as_stated(job, model)
        compiled = as_stated or compile_somehow(job, model, measured)
        has_ranges = as_stated is not None or _is_calibrated(job, model)
        program = program_of(compiled)
        profile = estimate(program)
        return TargetRow(
            target.name,
            target.title,
            check.verdicts.vendor_accepts,
            sum(problem.severity == "error" for problem in check.problems),
            profile.npu_mac_share,
            profile.latency_ms,
            profile.latency_range_ms,
            profile.arena_bytes,
            len(program.image),
            _worst_sqnr(job, model, compiled.network) if has_ranges else None,
        )
    except InputError as error:
        return TargetRow(target.name, target.title, failure=str(error))


def _is_calibrated(job: Job, model: Model) -> bool:
    return bool(job.scale_table) or has_calibration(job, model.inputs)


def _compiled_as_stated(job: Job, model: Model) -> Compiled | None:
    """None unless the model's own scales do in place of calibration."""
    if model.stated and not _is_calibrated(job, model):
        with suppress(InputError):  # it may state only some, such as those of its weights
            return compile_model(job, model)
    return None


def compile_somehow(
    job: Job, model: Model, measured: dict[str, Histogram] | None = None
) -> Compiled:
    """Time and memory do not depend on ranges, so without samples noise will do."""
    if _is_calibrated(job, model):
        return compile_model(job, model, measured=measured)
    log.info("There are no calibration samples, so noise stands in. The estimate is the same")
    return compile_model(job, model, _noise(model), measured)


def _noise(model: Model) -> Iterator[Arrays]:
    rng = np.random.default_rng(0)
    yield {name: rng.random(shape, np.float32) for name, shape in model.inputs.items()}


def _worst_sqnr(job: Job, model: Model, network: Network) -> float | None:
    if not has_samples(job, model.inputs):
        return None
    few = job.model_copy(update={"sample_count": min(job.sample_count, SAMPLES_COMPARED)})
    simulator, meters = Simulator(network), {name: ErrorMeter() for name in model.outputs}
    session = model.session(threads=1)  # the last bits depend on the number of threads
    for sample in evaluation_samples(few, model.inputs, preprocessing_of(job, model.inputs)):
        reference, actual = session.run(model.checked(sample.inputs)), simulator.run(sample.inputs)
        for name, meter in meters.items():
            meter.add(reference[name], actual[name])
    errors = [error for meter in meters.values() if (error := meter.result())]
    return min((error.sqnr_db for error in errors), default=None)
