"""`npu-studio stub` and `heads`: files that describe a model, for the user to complete or use."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.cli.options import Invocation, Rest, Shown, source_command
from engine.cli.results import Heads, Stub
from engine.files import write_atomically

if TYPE_CHECKING:
    from engine.config.job import Job


@source_command
def stub(call: Invocation, source: Path, rest: Rest) -> None:
    """Start a plug-in for the layers that nothing can run.

    It goes beside the model, or into --out, and replaces no file. It starts with the text of the
    job's plug-in, if there is one.
    """
    from engine.pipeline.stubs import stub_for, unused_stub_path

    job = next(call.jobs(source, rest, model_only=True))
    path = unused_stub_path(call.out or job.model.parent)
    write_atomically(path, stub_for(job).encode())
    advice = "Complete it, set the job's `plugins` to it, and run with --trust-plugins."
    call.show(Stub(str(path)), lambda _: f"Wrote {path}\n{advice}")


@source_command
def heads(call: Invocation, source: Path, rest: Rest) -> None:
    """Write TIDL's meta-architecture for a detector's heads."""
    from engine.pipeline.heads import meta_architecture_of

    def write_one(job: "Job") -> Shown:
        kind, text = meta_architecture_of(job)
        path = (job.output or job.model).with_suffix(".meta_arch.prototxt")
        write_atomically(path, text.encode())
        lines = f"metaArchType = {kind}\nmetaLayersNamesList = {path}"
        return Heads(kind, str(path)), lambda _: lines

    call.show_each(source, map(write_one, call.jobs(source, rest, model_only=True)))
