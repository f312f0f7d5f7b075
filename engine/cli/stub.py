"""The command that starts a plug-in."""

from pathlib import Path

from engine.cli.options import Invocation, Rest, source_command
from engine.cli.results import Stub
from engine.files import write_atomically


@source_command
def stub(call: Invocation, source: Path, rest: Rest) -> None:
    """Write the outline of a plug-in for the layers that nothing can run.

    It goes beside the model, or into --out, and replaces no file. It starts with the text of the
    job's plug-in, if there is one.
    """
    from engine.pipeline.stubs import stub_for, unused_stub_path

    job = next(call.jobs(source, rest, model_only=True))
    path = unused_stub_path(call.out or job.model.parent)
    write_atomically(path, stub_for(job).encode())
    advice = "Complete it, set the job's `plugins` to it, and run with --trust-plugins."
    call.show(Stub(str(path)), lambda _: f"Wrote {path}\n{advice}")
