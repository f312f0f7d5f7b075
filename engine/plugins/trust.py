"""Which plug-in code the user allows to run.

Trust belongs to a file's text, not its name, and is kept with the user's settings. Nothing in a
project can give it.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from engine.files import write_atomically

_trusts_all = False


def digest_of(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()


def is_trusted(source: str) -> bool:
    return _trusts_all or _record_of(source).is_file()


def remember(source: str, path: Path) -> None:
    """Trust this text from now on. The record names the file, for whoever tidies the folder."""
    write_atomically(_record_of(source), f"{path}\n".encode(errors="replace"))


def forget(source: str) -> None:
    _record_of(source).unlink(missing_ok=True)


@contextmanager
def trusting_all(granted: bool = True) -> Iterator[None]:
    """For one command, with nothing remembered."""
    global _trusts_all
    before, _trusts_all = _trusts_all, _trusts_all or granted
    try:
        yield
    finally:
        _trusts_all = before


def _record_of(source: str) -> Path:
    home = os.environ.get("NPU_STUDIO_HOME") or platformdirs.user_config_dir("NPU Studio", False)
    return Path(home, "trusted-plugins", digest_of(source))
