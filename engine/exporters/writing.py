"""From a format's name to files on the disk: all of them, or none."""

import importlib
import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from engine.errors import InputError
from engine.events import announce, log
from engine.exporters.bundle import Bundle, whole_folder
from engine.exporters.formats import Format, find_format
from engine.exporters.source import Source
from engine.files import read_text, write_atomically

MANIFEST = ".npu-studio-bundle"  # lists the files that an export wrote


def export(source: Source, format: str, path: Path) -> list[Path]:
    """Write a bundle folder, or the model alone if the path has its suffix. Gives the files."""
    chosen = find_format(format)
    if source.target and (objection := chosen.objection(source.target)):
        raise InputError(objection)
    if chosen.needs_model:
        source.float_model(chosen.name)
    check_destination(chosen, path)
    announce("Exporting")
    bundle: Bundle = importlib.import_module(f"engine.exporters.{chosen.name}").bundle(source)
    if _is_single_file(chosen, path):
        model = bundle.files[f"{source.name}{chosen.suffix}"]
        assert isinstance(model, bytes)
        write_atomically(path, model)
        written = [path]
    else:
        files = whole_folder(bundle, source, chosen.title)
        write_folder(path, files)
        written = [path / name for name in files]
    log.info("Wrote %s", path)
    return written


def check_destination(format: Format, path: Path) -> None:
    """Cheap, so that a wrong path is refused before a long conversion."""
    if not _is_single_file(format, path):
        _require_ours(path)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """The folder appears whole. Files that the user added to an earlier export are kept."""
    _require_ours(folder)
    place = folder.resolve()
    draft, old = (place.parent / f".{uuid.uuid4().hex}.{end}" for end in ("part", "old"))
    try:
        _copy_additions(place, draft)
        for name, data in {**files, MANIFEST: "\n".join(files).encode()}.items():
            write_atomically(draft / name, data)
        if place.exists():
            place.rename(old)
        try:
            draft.rename(place)
        except OSError:
            if old.exists():
                old.rename(place)
            raise
        shutil.rmtree(old, ignore_errors=True)
    except InputError as error:
        raise InputError(error.message, folder) from None
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}", folder) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _is_single_file(format: Format, path: Path) -> bool:
    return path.suffix.lower() == format.suffix


def _require_ours(folder: Path) -> None:
    if not os.path.lexists(folder):
        return
    if not folder.is_dir():
        raise InputError("a bundle is a folder, and this is a file: choose another name", folder)
    if any(folder.glob("*")) and not (folder / MANIFEST).is_file():
        raise InputError(
            "this folder holds files that no export wrote: choose a new or an empty one", folder
        )


def _copy_additions(folder: Path, draft: Path) -> None:
    if not (folder / MANIFEST).is_file():
        return
    ours = {folder / name for name in (*read_text(folder / MANIFEST).split("\n"), MANIFEST)}
    holders = {parent for path in ours for parent in path.parents}
    for path in folder.rglob("*"):
        copy = draft / path.relative_to(folder)
        if path.is_dir() and not path.is_symlink():
            if path not in holders:
                copy.mkdir(parents=True, exist_ok=True)
        elif path not in ours:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy, follow_symlinks=False)
