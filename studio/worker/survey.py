"""What can be known of a model without weights or samples: its graph, and how it fits its chip."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from engine.analysis.diagram import Outline
from engine.config.job import Job
from engine.config.prototxt_marks import Toggle
from engine.errors import InputError
from engine.files import read_typed_file, write_atomically
from engine.targets.problem import Problem, Verdicts
from studio.worker.collection import uncollected
from studio.worker.layout import Drawing, Note, lay_out

if TYPE_CHECKING:
    from engine.targets.schema import Target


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
    optimized: Drawing | None = None  # None if the model cannot be imported

    @property
    def is_broken(self) -> bool:
        """Only the file's bare structure is drawn, and the one problem says why."""
        return self.optimized is None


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


@uncollected()
def survey_model(job: Job, unsaved: str | None) -> Survey | None:
    """None for a compiled network, which has no source layers."""
    from engine.analysis.bare_outline import bare_outline
    from engine.analysis.outline import outline_model, outline_partition
    from engine.fitting.checker import Examination
    from engine.importers.caffe.marking import find_toggles
    from engine.pipeline.loading import cpu_layers_of, load_model, target_of
    from engine.pipeline.stored import runs_compiled_file

    if runs_compiled_file(job):
        return None
    target = target_of(job)
    with with_prototxt(job.model_copy(update={"weights": None}), unsaved) as current:
        try:
            model = load_model(current, run_plugin=False)
        except InputError as error:
            if (outline := bare_outline(current.model)) is None:
                raise
            return _broken(job, target, outline, error)
        on_cpu, bits = cpu_layers_of(job, model), 16 if job.precision == "16" else 8
        examination = Examination(model, target, on_cpu, job.substitutions, bits)
        verdicts = examination.verdicts()
    text = None
    if target.reads_marks and model.format == "caffe":
        text = unsaved or read_typed_file(job.model).content
    read = {tensor for layer in model.layers.values() for tensor in layer.inputs}
    notes = _notes(verdicts)
    optimized = outline_partition(examination.fit.model, examination.fit.partition)
    return Survey(
        job,
        lay_out(outline_model(model), notes),
        target.name,
        16 in target.precisions,
        verdicts,
        {name: tuple(layer.outputs) for name, layer in model.layers.items()},
        tuple(name for name in model.outputs if name not in read),
        text,
        find_toggles(text, job.model) if text else {},
        lay_out(optimized, _inherited(notes, optimized)),
    )


def _inherited(notes: dict[str, Note], outline: Outline) -> dict[str, Note]:
    """Each box has the problems of all layers that went into it."""
    inherited = {}
    for box in outline.boxes:
        found = [p for name in box.sources for p in notes.get(name, Note()).problems]
        if found:
            found.sort(key=lambda problem: problem.severity != "error")
            inherited[box.name] = Note(None, tuple(found))
    return inherited


def _broken(job: Job, target: "Target", outline: Outline, error: InputError) -> Survey:
    # An error in an input's shape has no layer, but quotes the input.
    quoted = (b.name for b in outline.boxes if b.role == "input" and f"'{b.name}'" in error.message)
    message = error.message[:1].upper() + error.message[1:]
    layer = error.layer or next(quoted, "")
    problem = Problem(layer, "error", message, "", error.line, str(job.model))
    verdicts = Verdicts(False, False, [problem], {}, 0, 0)
    drawing = lay_out(outline, _notes(verdicts))
    return Survey(job, drawing, target.name, 16 in target.precisions, verdicts, {}, (), None, {})


def _notes(verdicts: Verdicts) -> dict[str, Note]:
    notes = {name: Note(reason) for name, reason in verdicts.cpu_reasons.items()}
    for problem in verdicts.problems:
        if problem.layer and problem.severity != "note":
            note = notes.get(problem.layer, Note())
            notes[problem.layer] = note._replace(problems=(*note.problems, problem))
    return notes
