"""Telling whether two processes, or two runs, have the same NPU Studio."""

import hashlib
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]


@cache
def edition() -> str:
    """A digest of the engine and the targets, since a version number misses a checkout's edits."""
    digest = hashlib.sha256()
    files = (*_ROOT.glob("engine/**/*.py"), *_ROOT.glob("resources/targets/*.toml"))
    for path in sorted(files, key=Path.as_posix):
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()
