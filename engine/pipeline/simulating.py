"""Running a compiled network on samples, with no need of its source model."""

import io
import zipfile
from pathlib import Path

import msgspec
import numpy as np

from engine.analysis.classification import best_classes, scores_output
from engine.analysis.report import Guess
from engine.config.job import Feed, Job
from engine.errors import InputError
from engine.events import log, track
from engine.files import write_atomically
from engine.net.compiled_file import Compiled, is_compiled_file
from engine.pipeline.feeding import evaluation_samples, preprocessing_of
from engine.pipeline.running import THREADS
from engine.simulate import kernels
from engine.simulate.functional import Simulator

_SIMULATION_KEYS = {"name", "model", "inputs", "samples", "sample_count", "output", "log_level"}


class SimulatedSample(msgspec.Struct, frozen=True):
    name: str
    file: str  # an .npz of the outputs of the batch that holds it
    top: tuple[Guess, ...] | None


class Simulation(msgspec.Struct, frozen=True):
    target: str
    kernels: str
    samples: tuple[SimulatedSample, ...]


def simulate_job(job: Job, compiled: Compiled, folder: Path) -> Simulation:
    """Write each sample's outputs into the folder."""
    network = compiled.network
    shapes = {tensor.name: tensor.shape for tensor in network.inputs}
    samples = evaluation_samples(
        job, shapes, compiled.preprocessing or preprocessing_of(job, shapes)
    )
    scores = scores_output(
        {t.name: t.shape for t in network.outputs}, samples.batch, compiled.labels
    )
    simulator, results = Simulator(network), []
    for number, sample in enumerate(track(samples, "Simulating")):
        outputs = simulator.run(sample.inputs, THREADS)
        path = folder / f"outputs_{number:05}.npz"
        write_atomically(path, _archive(outputs))
        for row, item in enumerate(sample.items):
            top = None
            if scores is not None:
                top = best_classes(outputs[scores].reshape(samples.batch, -1)[row], compiled.labels)
            results.append(SimulatedSample(item.name, str(path), top))
    log.info("Wrote the outputs of %d samples to %s", len(results), folder)
    return Simulation(network.target, kernels.path(), tuple(results))


def names_compiled_file(source: Path) -> bool:
    return source.suffix.lower() == ".npu" or is_compiled_file(source)


def refuse_new_settings(job: Job, compiled: Compiled) -> None:
    """A compiled file's numbers hold only for the settings that it was made with."""
    given = {key for feed in (job, *job.inputs.values()) for key in feed.model_fields_set}
    free = _SIMULATION_KEYS | (set() if compiled.preprocessing else set(Feed.model_fields))
    if changed := sorted(given - free):
        raise InputError(
            f"the compiled file fixes {', '.join(changed)}: convert again to change it"
        )


def _archive(arrays: dict[str, np.ndarray]) -> bytes:
    # Not np.savez: an output named "file" would be taken for its argument.
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
    return buffer.getvalue()
