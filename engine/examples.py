"""The example projects that ship with the product. They are copied before they are opened."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import platformdirs

import projects_examples
from engine.config.feed import PICTURE_SUFFIXES
from engine.errors import InputError
from engine.files import one_at_a_time
from engine.project import PROJECT_FILE, Project

EXAMPLES_FOLDER = Path(projects_examples.__file__).parent


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    description: str
    folder: Path
    needs_download: bool
    thumbnail: Path | None


def examples() -> list[Example]:
    """Every example, those that work offline first."""
    found = [_example(Project.open(file)) for file in EXAMPLES_FOLDER.glob(f"*/{PROJECT_FILE}")]
    return sorted(found, key=lambda example: (example.needs_download, example.name))


def _example(project: Project) -> Example:
    folder = project.folder
    pictures = [file for file in folder.rglob("*") if file.suffix.lower() in PICTURE_SUFFIXES]
    return Example(
        name=folder.name,
        title=project.title,
        description=project.description,
        folder=folder,
        needs_download=(folder / "download.toml").exists(),
        thumbnail=min(pictures, key=lambda file: (file.stem != "thumbnail", file), default=None),
    )


def projects_home() -> Path:
    """Where projects go unless the user says otherwise."""
    chosen = os.environ.get("NPU_STUDIO_HOME")
    return Path(chosen) if chosen else platformdirs.user_documents_path() / "NPU Studio"


def copy_example(name: str, parent: Path | None = None) -> Path:
    """The folder of the user's own copy. An earlier copy is kept, with any changes made to it."""
    folders = {example.name: example.folder for example in examples()}
    if name not in folders:
        raise InputError(f"no example is named '{name}'. The examples: {', '.join(folders)}")
    copy = (parent or projects_home()).absolute() / name
    try:
        with one_at_a_time():
            if not (copy / PROJECT_FILE).exists():
                _copy_atomically(folders[name], copy)
    except OSError as error:
        raise InputError(f"the example cannot be copied here: {error.strerror}", copy) from None
    return copy


def _copy_atomically(source: Path, destination: Path) -> None:
    draft = destination.with_name(f".{destination.name}.part")
    shutil.rmtree(draft, ignore_errors=True)  # that of a copy which was killed
    try:
        # Not copytree: it would carry over the read-only modes of an installed package.
        for file in source.rglob("*"):
            inside = file.relative_to(source)
            if file.is_file() and inside.parts[0] not in ("build", "__pycache__"):
                (draft / inside).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, draft / inside)
        if destination.is_dir():
            destination.rmdir()  # Windows renames onto no folder, not even an empty one
        draft.rename(destination)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
