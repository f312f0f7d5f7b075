"""What can be known of a model without weights or samples: its graph, and how it fits its chip."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from engine.config.job import Job
from engine.config.prototxt_marks import Toggle
from engine.errors import InputError
from engine.files import read_typed_file, write_atomically
from engine.targets.problem import Verdicts
from studio.worker.layout import Drawing, Note, lay_out


class Survey(NamedTuple):
    job: Job
    drawing: Drawing
    target: str
    has_16_bits: bool
    verdicts: Verdicts
    tensors: dict[str, tuple[str, ...]]  # what each layer writes
    ends: tuple[str, ...]  # the outputs that no layer reads
    prototxt: str | None  # its text, if the chip reads marks in it
    toggles: dict[str, dict[str, Toggle]]  # of that text, by layer and mark


@contextmanager
def with_prototxt(job: Job, text: str | None) -> Iterator[Job]:
    """The job, reading this unsaved text in place of its model's file."""
    if text is None:
        yield job
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, job.model.name)
        write_atomically(copy, text.encode())
        try:
            yield job.model_copy(update={"model": copy})
        except InputError as error:
            error.file = job.model if error.file == copy else error.file
            raise


def survey_model(job: Job, unsaved: str | None) -> Survey | None:
    """None for a compiled network, which has no source layers."""
    from engine.analysis.outline import outline_model
    from engine.importers.caffe.marking import find_toggles
    from engine.pipeline.loading import cpu_layers_of, load_model, target_of
    from engine.pipeline.stored import runs_compiled_file
    from engine.targets.checker import examine

    if runs_compiled_file(job):
        return None
    target = target_of(job)
    with with_prototxt(job.model_copy(update={"weights": None}), unsaved) as current:
        model = load_model(current)
        verdicts = examine(model, target, cpu_layers_of(job, model))
    text = None
    if target.reads_marks and model.format == "caffe":
        text = unsaved or read_typed_file(job.model).content
    read = {tensor for layer in model.layers.values() for tensor in layer.inputs}
    return Survey(
        job,
        lay_out(outline_model(model), _notes(verdicts)),
        target.name,
        16 in target.precisions,
        verdicts,
        {name: tuple(layer.outputs) for name, layer in model.layers.items()},
        tuple(name for name in model.outputs if name not in read),
        text,
        find_toggles(text, job.model) if text else {},
    )


def _notes(verdicts: Verdicts) -> dict[str, Note]:
    notes = {name: Note(reason) for name, reason in verdicts.cpu_reasons.items()}
    for problem in verdicts.problems:
        if problem.layer and problem.severity != "note":
            note = notes.get(problem.layer, Note())
            notes[problem.layer] = note._replace(problems=(*note.problems, problem))
    return notes
