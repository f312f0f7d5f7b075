"""Whether a stored run still speaks for a job: fingerprints of its files, and their changes."""

import os
import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from engine.config.job import Job
from engine.history.places import home_of, locate
from engine.history.record import Fingerprint, RunRecord
from engine.history.settings import (
    SettingChange,
    changed_settings,
    settings_as_text,
    stated_values,
    title_of,
)
from engine.paths import relative

_LARGEST_CHECKED = 256 * 2**20
# What a run or a file manager may leave in a sample folder.
_NO_SAMPLES = (".json", ".html", ".svg", ".txt", ".md", ".log", ".npu", ".db", ".ini", ".toml")


def staleness(record: RunRecord, job: Job) -> list[str]:
    """What has changed since the run, in words. Nothing, if its results still hold."""
    home = home_of(job)
    now = settings_as_text(job, home)
    settings = changed_settings(record.settings, now, (record.origin, str(home)))
    replaced = {change.key for change in settings}
    stated, changes = stated_values(job), []
    for file in (file for file in record.files if file.setting not in replaced):
        path = locate(file.path, home, record.origin)
        # A record may come from anywhere, so only the job says which folders are walked.
        if os.path.isdir(path):  # noqa: PTH112
            if not isinstance(stated.get(file.setting), Path):
                continue
            path = stated[file.setting]
        if change := _change_of(file, path):
            changes.append((file, change))
    return [*map(_setting_in_words, settings), *files_in_words(changes)]


def fingerprint(setting: str, path: Path, home: Path) -> Fingerprint | None:
    """None if it cannot be read."""
    try:
        if path.is_dir():
            count, checksum = _listing(path)
            return Fingerprint(setting, relative(path, home), count, None, checksum)
        if not path.is_file():
            return None
        status = path.stat()
        size, modified = status.st_size, status.st_mtime_ns
        return Fingerprint(
            setting, relative(path, home), size, modified, _checksum(path, size, modified)
        )
    except OSError:
        return None


def same_content(a: Fingerprint, b: Fingerprint) -> bool:
    if a.checksum is None:
        return (a.size, a.modified_ns) == (b.size, b.modified_ns)
    return (a.size, a.checksum) == (b.size, b.checksum)


def files_in_words(changes: Iterable[tuple[Fingerprint, str]]) -> list[str]:
    """One sentence for each setting and kind of change, however many files it concerns."""
    groups = defaultdict(list)
    for file, change in changes:
        groups[file.setting, change].append(file.path)
    return [
        f"{'Vendor config' if key == 'config' else title_of(key)}: {paths[0]} {change}"
        + (f" (and {len(paths) - 1} more)" if len(paths) > 1 else "")
        for (key, change), paths in groups.items()
    ]


def _setting_in_words(change: SettingChange) -> str:
    before, after = change.before or "not set", change.after or "not set"
    return f"{change.title} was {before}, and is now {after}"


def _change_of(stored: Fingerprint, path: Path) -> str | None:
    """A file is read only if its time differs, as it does after a copy or a checkout."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return "is missing"
    if (status.st_size, status.st_mtime_ns) == (stored.size, stored.modified_ns):
        return None
    if stored.modified_ns is not None and status.st_size != stored.size:
        return "has changed"
    now = fingerprint(stored.setting, path, path.parent)
    if now is not None and same_content(stored, now):
        return None
    return "holds other files" if stored.modified_ns is None else "has changed"


@lru_cache(maxsize=8192)
def _checksum(path: Path, size: int, modified_ns: int) -> int | None:
    """The time is an argument so that it is part of the cache's key."""
    if size > _LARGEST_CHECKED:
        return None
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _listing(folder: Path) -> tuple[int, int]:
    names = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        place = relative(parent, folder)
        names += [
            f"{place}/{name}"
            for name in files
            if not name.startswith(".") and not name.lower().endswith(_NO_SAMPLES)
        ]
    return len(names), zlib.crc32("\n".join(sorted(names)).encode(errors="replace"))
