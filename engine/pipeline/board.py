"""A job's network against the dumps that a board or a vendor's tool left."""

from collections.abc import Mapping
from pathlib import Path

from engine.analysis.dumps.comparing import Candidates, compare_dumps
from engine.analysis.dumps.findings import BoardReport
from engine.analysis.dumps.folder import find_dumps
from engine.analysis.dumps.sites import Simulated
from engine.config.job import Job
from engine.events import log
from engine.graph.parallel import THREADS
from engine.net.compiled_file import Compiled, read_compiled
from engine.pipeline.converting import compile_model
from engine.pipeline.destinations import without_dumps
from engine.pipeline.feeding import (
    calibration_samples,
    evaluation_samples,
    feeds_of,
    preprocessing_of,
    shapes_of,
)
from engine.pipeline.loading import load_model
from engine.pipeline.stored import open_stored, runs_compiled_file
from engine.simulate.functional import Simulator


def compare_board(
    job: Job,
    folder: Path,
    compiled_file: Path | None = None,
    pairs: Mapping[str, str] = {},
    sample: int | None = None,
) -> BoardReport:
    """The job's model is converted anew unless a compiled file is given. Nothing is written."""
    find_dumps(folder)  # so that a wrong folder is refused before a long conversion
    if compiled_file is not None:
        compiled = read_compiled(compiled_file)
    elif runs_compiled_file(job):
        job, compiled = open_stored(job)
    else:
        # The config's own dumps could land on those that are to be compared.
        compiled = compile_model(without_dumps(job), load_model(job))
    report = compare_dumps(folder, compiled.network, _candidates(job, compiled), pairs, sample)
    log.info("Compared %d dumps in %s with the simulator", len(report.pairs), folder)
    return report


def _candidates(job: Job, compiled: Compiled) -> Candidates:
    """Calibration samples count too, since converters dump the last of those."""
    shapes = shapes_of(compiled.network.inputs)
    steps = compiled.preprocessing or preprocessing_of(job, shapes)
    sets, feeds = [evaluation_samples(job, shapes, steps)], feeds_of(job, shapes).values()
    if all(feed.calibration for feed in feeds) and any(feed.samples for feed in feeds):
        sets.append(calibration_samples(job, shapes, steps))
    items = [(each, place, name) for each in sets for place, (name, _) in enumerate(each.names)]
    simulator = Simulator(compiled.network)

    def run(sample: int) -> Simulated:
        samples, place, _ = items[sample]
        batch, row = divmod(place, samples.batch)
        return Simulated(simulator, samples[batch].inputs, steps, row, THREADS)

    return Candidates([name for *_, name in items], run)
