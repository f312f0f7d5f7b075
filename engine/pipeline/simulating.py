"""Running a compiled network on samples, with no need of its source model."""

import io
import zipfile
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from engine.analysis.classification import TOP
from engine.analysis.report import SimulatedSample, Simulation
from engine.compiler import program_of
from engine.config.job import Job
from engine.events import log, track
from engine.files import write_atomically
from engine.graph.parallel import THREADS
from engine.net.compiled_file import Compiled
from engine.pipeline.answering import Answering, guesses
from engine.pipeline.checking import check_model
from engine.pipeline.converting import compile_model
from engine.pipeline.feeding import (
    evaluation_samples,
    require_test_files,
    shapes_of,
    stored_decoding,
)
from engine.pipeline.journal import journal
from engine.pipeline.loading import load_model
from engine.pipeline.raw_output import RawOutput
from engine.pipeline.stored import open_stored, runs_compiled_file
from engine.pipeline.traces import write_traces
from engine.simulate import kernels
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator
from engine.vision import Samples


def simulate_job(job: Job, folder: Path) -> Simulation:
    """Write each sample's outputs into the folder, or else into the config's raw output."""
    with journal(job):
        if is_stored := runs_compiled_file(job):
            job, compiled = open_stored(job)
        else:
            model = load_model(job)
            require_test_files(job, model.inputs)
            check_model(job, model)
            compiled = compile_model(job, model)
        samples = samples_for(job, compiled)
        if is_stored:
            write_traces(job.vendor, compiled.network, samples)
        drawn = pictures_folder(job) if job.vendor.raw_output else folder
        return simulate(job, compiled, samples, None if job.vendor.raw_output else folder, drawn)


def pictures_folder(job: Job) -> Path:
    """Where a run's answers are drawn: beside what else it writes."""
    beside = job.vendor.raw_output or job.output or job.model
    return beside.with_suffix(".pictures")


def chip_for(job: Job, compiled: Compiled) -> ChipSimulator | None:
    if job.mode != "chip":
        return None
    program = program_of(compiled)
    log.info("Chip mode: executing %d instructions for each sample", len(program.instructions))
    return ChipSimulator(program)


def samples_for(job: Job, compiled: Compiled) -> Samples:
    shapes = shapes_of(compiled.network.inputs)
    return evaluation_samples(job, shapes, compiled.preprocessing)


def simulate(
    job: Job, compiled: Compiled, samples: Samples, folder: Path | None, pictures: Path | None
) -> Simulation:
    network, labels, raw_path = compiled.network, compiled.labels, job.vendor.raw_output
    decoding = compiled.decoding or stored_decoding(job, compiled)
    answering = Answering(decoding, labels, samples, pictures)
    raw = RawOutput(job.vendor, network, samples.batch) if raw_path else None
    simulator, results = chip_for(job, compiled) or Simulator(network), []
    for number, sample in enumerate(track(samples, "Simulating")):
        outputs, file = simulator.run(sample.inputs, THREADS), None
        if raw is not None:
            raw.add(outputs, len(sample.items))
        if folder is not None:
            file = str(folder / f"outputs_{number:05}.npz")
            write_atomically(Path(file), _archive(outputs))
        answering.add(sample, outputs)
        best = guesses(decoding, outputs, sample, labels, max(job.top_k, TOP))
        for row, item in enumerate(sample.items):
            results.append(
                SimulatedSample(item.name, file, best[row] if best else None, item.label)
            )
    log.info("Simulated %d samples%s", len(results), f", and wrote to {folder}" if folder else "")
    top1, top5 = _accuracy(results)
    listed = tuple(
        replace(result, top=result.top and result.top[: job.top_k]) for result in results
    )
    saved = str(raw.save(raw_path)) if raw and raw_path else None
    return Simulation(network.target, kernels.path(), listed, top1, top5, saved, answering.result())


def _accuracy(results: list[SimulatedSample]) -> tuple[float | None, float | None]:
    judged = [
        [guess.index == result.expected for guess in result.top]
        for result in results
        if result.top and result.expected is not None
    ]
    if not judged:
        return None, None
    top1, top5 = (sum(any(hits[:n]) for hits in judged) / len(judged) for n in (1, TOP))
    log.info("Top-1 %.1f%%, top-5 %.1f%%, of %d samples", 100 * top1, 100 * top5, len(judged))
    return top1, top5


def _archive(arrays: dict[str, np.ndarray]) -> bytes:
    # Not np.savez: an output named "file" would be taken for its argument.
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
    return buffer.getvalue()
