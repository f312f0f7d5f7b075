"""The memory that a measurement takes, in a process of its own."""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil


def peak_of(command: Sequence[str | Path], environment: Mapping[str, str]) -> int:
    """Runs the command, and gives its resident peak in bytes, sampled every 10 ms."""
    child, peak = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL), 0
    while child.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, child.memory_info().rss)
        time.sleep(0.01)
    if child.returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return peak
