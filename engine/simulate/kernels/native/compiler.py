"""Numba, set up for this process's path, and the disk cache of what it compiles."""

import atexit
import hashlib
import shutil
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs

from engine.events import announce, log
from engine.simulate.kernels.paths import INSTRUCTION_SETS, settle_path

PATH = settle_path()
INSTRUCTIONS = INSTRUCTION_SETS[PATH]

# Left alone, Numba would use all that this CPU has, whichever path was chosen.
numba.config.CPU_NAME = INSTRUCTIONS.cpu
numba.config.CPU_FEATURES = ""

_compiling = threading.Lock()

# For a function that entry points call.
subroutine = numba.njit(nogil=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@cache
def cache_folder() -> Path:
    """Numba's own key misses changes in other files, so the name covers this whole package."""
    digest = hashlib.sha256(numba.__version__.encode())
    digest.update(repr(INSTRUCTIONS).encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    root = platformdirs.user_cache_path("npu-studio", appauthor=False)
    folder = root / "kernels" / f"{PATH}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        log.warning(f"{root} cannot be written ({error.strerror}): kernels compile on every run")
        folder = Path(tempfile.mkdtemp(prefix="npu-studio-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class EntryPoint:
    """A function that Python calls, compiled on first use for the dtypes of its array arguments.

    Each variant has a cache folder to itself. In a shared one, two processes that compile
    different variants at once can give them the same file.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        self._variants: dict[tuple[np.dtype, ...], Callable[..., None]] = {}

    def __call__(self, *arguments: Any) -> None:
        dtypes = tuple([value.dtype for value in arguments if type(value) is np.ndarray])
        if dtypes not in self._variants:
            with _compiling:
                if dtypes not in self._variants:
                    self._variants[dtypes] = self._load(dtypes, arguments)
        self._variants[dtypes](*arguments)

    def _load(self, dtypes: tuple[np.dtype, ...], arguments: tuple[Any, ...]) -> Any:
        name = "-".join([self._function.__name__, *map(str, dtypes)])
        folder = cache_folder() / name
        if not any(folder.rglob("*.nbc")):
            log.info(f"Compiling the kernel {name}, once for this computer")
            announce("Compiling kernels")
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            variant = numba.njit(nogil=True, cache=True, no_cfunc_wrapper=True)(self._function)
        finally:
            numba.config.CACHE_DIR = usual
        # Called directly: Numba's dispatcher would spend 40 microseconds on typing the tuples.
        return variant.compile(tuple(map(numba.typeof, arguments)))
