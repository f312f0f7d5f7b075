"""Describing a job's detector to TIDL."""

from engine.config.job import Job
from engine.errors import InputError
from engine.events import log
from engine.graph.cutting import with_outputs
from engine.graph.model import Model
from engine.net.decoding import Decoding
from engine.pipeline.feeding import preprocessing_of
from engine.pipeline.loading import load_model
from engine.vision import resolve_decoding
from engine.vision.decoding.describing import META_ARCH_TYPES, meta_architecture_text
from engine.vision.decoding.finding import raw_heads


def meta_architecture_of(job: Job, model: Model | None = None) -> tuple[int, str]:
    """TIDL's metaArchType, and the prototxt. Heads that the job does not state are looked for."""
    model = model or load_model(job)
    decoding = _decoding(job, model)
    if decoding.task != "detection":
        raise InputError("the outputs do not show a detector: set box_form", job.model)
    if not decoding.heads or decoding.heads[0].first_row is not None:
        found = raw_heads(model, decoding)
        log.info("Found the heads %s", ", ".join(found["heads"]))
        model = with_outputs(model, found["heads"], keep_others=False)
        decoding = _decoding(job.model_copy(update=found), model)
    text = meta_architecture_text(decoding)
    _warn_of_sigmoids(model, decoding)
    return META_ARCH_TYPES[decoding.box_form], text


def _decoding(job: Job, model: Model) -> Decoding:
    return resolve_decoding(job, model.inputs, model.outputs, preprocessing_of(job, model.inputs))


def _warn_of_sigmoids(model: Model, decoding: Decoding) -> None:
    for value in model.graph.outputs:
        node = value.producer()
        parts = [part.producer() for part in node.inputs if part] if node else []
        if value.name in decoding.outputs and any(p and p.op_type == "Sigmoid" for p in parts):
            log.warning(
                "The scores in '%s' have been through a sigmoid. That is allowed for here, but "
                "TI's decoder is assumed to apply its own: export the heads without it",
                value.name,
            )
