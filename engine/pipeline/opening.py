"""The jobs that a SOURCE stands for, with their files in a folder of the user's choice."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from engine.config.job import Job
from engine.config.settings import build_job, checked, model_settings
from engine.config.vendor import VendorConfig, is_config, is_config_list, listed_configs
from engine.config.vendor.paths import Locator
from engine.net.compiled_file import is_compiled_file
from engine.pipeline.destinations import writing_into, written_here
from engine.pipeline.tidl_files import is_io_file
from engine.project import Project, is_project, open_job

Overrides = Mapping[str, str]


def jobs_of(
    source: Path, name: str | None, overrides: Overrides, out: Path | None, model_only: bool = False
) -> Iterator[Job]:
    """Each is opened only when it is reached, since it may read what an earlier one wrote."""
    sources: list[tuple[Path, dict[str, str]]] = [(source, {})]
    if name is None and is_config_list(source):
        sources = listed_configs(source, _stated_root(overrides))
    for path, own in sources:
        settings = {**own, **overrides}
        if is_compiled_file(path):
            job = build_job(model_settings(path, {"name": path.stem, **settings}), Path.cwd())
        else:
            settings = _imported_files(path, name, settings, out) | settings
            job = open_job(path, name, settings, model_only=model_only)
        yield job if out is None else writing_into(job, out)


def config_of(source: Path, name: str | None) -> tuple[VendorConfig, Path | None] | None:
    """The vendor config that a source is or names, and the root that its project states."""
    if is_project(source):
        project = Project.open(source)
        path = project.config_path(name)
        return (VendorConfig.read(path), project.root(name)) if path else None
    if is_config(source) and not is_config_list(source) and not is_compiled_file(source):
        return VendorConfig.read(source), None
    return None


def after_import(job: Job) -> Job:
    """A job that is open already, with the files that `jobs_of` would find for it now."""
    if job.vendor.dialect != "tidl_inference":
        return job
    model = written_here([job.model], is_compiled_file) or job.model
    io_file = written_here([job.vendor.io_file], is_io_file) or job.vendor.io_file
    vendor = job.vendor.model_copy(update={"io_file": io_file})
    return job.model_copy(update={"model": model, "vendor": vendor})


def _imported_files(
    source: Path, name: str | None, overrides: Overrides, out: Path | None
) -> dict[str, str]:
    """An inference follows an import that wrote into `out`, or beside the files of TI's."""
    found = None if "config" in overrides else config_of(source, name)
    if found is None or found[0].dialect.name != "tidl_inference":
        return {}
    config, root = found
    locator, files = Locator(config, _stated_root(overrides) or root), {}
    for key, is_ours in (("netBinFile", is_compiled_file), ("ioConfigFile", is_io_file)):
        typed = config.in_force(key)
        places = [out / typed.name if out and typed else None, locator.find(key)]
        if (path := written_here(places, is_ours)) and path != places[1]:
            files[key] = str(path.absolute())
    return files


def _stated_root(overrides: Overrides) -> Path | None:
    root: Path | None = checked({"root": overrides.get("root")})["root"]
    return root
