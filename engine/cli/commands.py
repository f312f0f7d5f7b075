"""The commands. Each imports the pipeline when it runs, so that `--help` is quick."""

from pathlib import Path

import click

from engine.cli import tables
from engine.cli.options import Invocation, as_json, command
from engine.files import write_atomically

source_argument = click.argument("source", type=Path)


@command
@source_argument
@click.option("--download", is_flag=True, help="First fetch the model that the project asks for.")
def run(call: Invocation, source: Path, download: bool) -> None:
    """Convert, simulate and report: the one click, without a window.

    SOURCE is a project folder or a model file.
    """
    from engine import downloads, pipeline

    if download:
        downloads.fetch(source if source.is_dir() else source.parent)
    job = call.job(source)
    report = pipeline.run_job(job).report
    if job.output is not None:
        write_atomically(job.output.with_suffix(".report.json"), as_json(report))
    call.show(report, tables.summary)


@command
@click.argument("folder", type=Path)
@click.option("--model", type=Path, help="The .onnx or .prototxt file of the project's job.")
@click.option("--example", help="Copy this example into FOLDER instead.")
def new(call: Invocation, folder: Path, model: Path | None, example: str | None) -> None:
    """Make a project in FOLDER. Give its other settings with --set."""
    from engine.examples import copy_example
    from engine.project import Project

    settings = call.overrides | ({"name": call.job_name} if call.job_name else {})
    if model is not None and example is None:
        project = Project.create(folder, model, **settings)
    elif example is not None and model is None and not settings:
        project = Project.open(copy_example(example, folder))
    else:
        raise click.UsageError("give either --model, with any settings, or --example alone")
    call.show({"project": str(project.folder)}, lambda _: f"Made {project.path}")


@command
@source_argument
def convert(call: Invocation, source: Path) -> None:
    """Quantize the network and write the compiled file."""
    from engine import pipeline

    job = call.job(source)
    assert job.output is not None
    compiled = pipeline.convert_job(job, pipeline.load_model(job))
    path = pipeline.save_compiled(compiled, job.output)
    result = {"target": compiled.network.target, "compiled_file": str(path)}
    call.show(result, lambda _: str(path))


@command
@source_argument
def simulate(call: Invocation, source: Path) -> None:
    """Run the quantized network on the test samples, and write its outputs.

    SOURCE may also be a compiled file, with --set samples=PATH.
    """
    from engine import pipeline
    from engine.net.compiled_file import read_compiled

    job = call.job(source)
    assert job.output is not None
    if pipeline.names_compiled_file(source):
        compiled = read_compiled(source)
        pipeline.refuse_new_settings(job, compiled)
    else:
        compiled = pipeline.convert_job(job, pipeline.load_model(job))
    folder = call.out or job.output.with_suffix(".outputs")
    call.show(pipeline.simulate_job(job, compiled, folder), tables.simulation)


@command
@source_argument
@click.option("--compiled", type=Path, help="Compare this compiled file, and convert nothing.")
def compare(call: Invocation, source: Path, compiled: Path | None) -> None:
    """Show each layer's error against float."""
    from engine import pipeline
    from engine.net.compiled_file import read_compiled

    stored = None if compiled is None else read_compiled(compiled)
    call.show(pipeline.run_job(call.job(source), stored, save=False).report, tables.comparison)


@command
def targets(call: Invocation) -> None:
    """List the built-in targets, or the one that --target names."""
    from engine.targets.target import builtin_targets, find_target

    named = call.overrides.get("target")
    chosen = [find_target(named)] if named else builtin_targets().values()
    keys = {"name", "title", "description", "arithmetic", "precisions"}
    call.show([target.model_dump(include=keys) for target in chosen], tables.targets)


COMMANDS = [run, new, convert, simulate, compare, targets]
