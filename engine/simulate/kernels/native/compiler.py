"""Numba, for loops that are written as plain Python. It shares the kernels' path and cache."""

import threading
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from engine.events import announce, log
from engine.simulate.kernels.native.arguments import INSTRUCTIONS
from engine.simulate.kernels.native.routines import cache_folder

# Left alone, Numba would use all that this CPU has, whichever path was chosen.
numba.config.CPU_NAME = INSTRUCTIONS.cpu
numba.config.CPU_FEATURES = ""

_compiling = threading.Lock()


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
        return variant.compile(tuple(map(numba.typeof, arguments)))
