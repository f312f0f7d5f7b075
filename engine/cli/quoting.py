"""Words joined into a line that the user can paste."""

import os
import re
import shlex
from collections.abc import Sequence


def shell_line(words: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    return windows_line(words) if os.name == "nt" else shlex.join(words)


def windows_line(words: Sequence[str]) -> str:
    """For cmd.exe. `subprocess.list2cmdline` leaves & and | bare, where they start commands."""
    return " ".join(w if re.fullmatch(r"[\w@+=:./\\-]+", w) else _in_quotes(w) for w in words)


def _in_quotes(word: str) -> str:
    # Backslashes count double before a quote. A doubled quote keeps cmd.exe inside the string.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'
