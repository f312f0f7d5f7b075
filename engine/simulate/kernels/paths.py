"""Which instruction set this process's kernels use."""

import os
from functools import cache
from typing import NamedTuple

from engine.errors import InputError

VARIABLE = "NPU_STUDIO_KERNELS"


class InstructionSet(NamedTuple):
    title: str
    cpu: str  # LLVM's name for the oldest CPU that has it
    needs: tuple[str, ...]
    lanes: int  # of 32 bits, in a register
    tiles: dict[int, int]  # for so many registers of channels, the pixels whose sums fit the rest
    extras: tuple[str, ...] = ()  # used if the CPU has them


_AVX2 = ("avx2", "fma", "bmi2")
_AVX512 = (*_AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl")
_VNNI = (*_AVX512, "avx512vnni")
_TILES_512 = {4: 6, 2: 7, 1: 7}
INSTRUCTION_SETS = {
    "vnni": InstructionSet("AVX-512 VNNI", "cascadelake", _VNNI, 16, _TILES_512, ("avx512vbmi",)),
    "avx512": InstructionSet("AVX-512 without VNNI", "skylake-avx512", _AVX512, 16, _TILES_512),
    "avxvnni": InstructionSet("AVX2 with VNNI", "haswell", (*_AVX2, "avxvnni"), 8, {2: 6}),
    "avx2": InstructionSet("AVX2", "haswell", _AVX2, 8, {2: 6}),
    "portable": InstructionSet("any CPU", "generic", (), 8, {2: 2}),
}
PATHS = tuple(INSTRUCTION_SETS)  # the fastest first


@cache
def _cpu_has(feature: str) -> bool:
    from llvmlite.binding import get_host_cpu_features

    return get_host_cpu_features().get(feature, False)


def available_paths() -> tuple[str, ...]:
    """The paths that this CPU can run, the fastest first."""
    return tuple(name for name in PATHS if all(map(_cpu_has, INSTRUCTION_SETS[name].needs)))


def features_of(name: str) -> tuple[str, ...]:
    """What a path's kernels use of this CPU, by LLVM's names."""
    return (*INSTRUCTION_SETS[name].needs, *filter(_cpu_has, INSTRUCTION_SETS[name].extras))


def resolve(name: str) -> str:
    name = name.strip().lower() or "auto"
    if name == "auto":
        return available_paths()[0]
    if name not in PATHS:
        raise InputError(f"'{name}' is not a kernel path; choose from auto, {', '.join(PATHS)}")
    if name not in available_paths():
        raise InputError(
            f"this CPU lacks {INSTRUCTION_SETS[name].title}, which the '{name}' kernels need; "
            f"choose from auto, {', '.join(available_paths())}"
        )
    return name


@cache
def path() -> str:
    """The one in NPU_STUDIO_KERNELS, else the fastest. It is fixed for the rest of the process."""
    return resolve(os.environ.get(VARIABLE, "auto"))
