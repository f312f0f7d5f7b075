"""From emitted code to machine code for this process's path, and its cache on disk."""

import atexit
import hashlib
import inspect
import shutil
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numpy as np
import platformdirs
from llvmlite import binding, ir

from engine.errors import InputError
from engine.events import log
from engine.files import write_atomically
from engine.simulate.kernels.native.arguments import (
    CACHE_LINE,
    FEATURES,
    HAS_VNNI,
    INSTRUCTIONS,
    PATH,
)
from engine.simulate.kernels.native.vectors import WORD, Code, Value

_DIGEST_BYTES = hashlib.sha256().digest_size
_loading = threading.Lock()


@cache
def cache_folder() -> Path:
    """Its name covers the compiler, the path and every source of this package."""
    digest = hashlib.sha256(llvmlite.__version__.encode())
    digest.update(repr((INSTRUCTIONS, FEATURES)).encode())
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


def _target_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"
    tuning = ["fast-dpwssd"] if HAS_VNNI else []  # or LLVM splits that instruction in two
    features = ",".join(f"+{feature}" for feature in (*FEATURES, *tuning))
    return target.create_target_machine(INSTRUCTIONS.cpu, features, reloc=reloc, jit=True)


@cache
def _linker() -> Any:
    empty = binding.parse_assembly("", binding.create_context())
    return binding.create_mcjit_compiler(empty, _target_machine())


def _compiled(source: ir.Module) -> bytes:
    machine = _target_machine()
    source.triple, source.data_layout = machine.triple, str(machine.target_data)
    module = binding.parse_assembly(str(source), binding.create_context())
    module.verify()
    # The code is already vectorized and unrolled as far as the registers allow.
    options = binding.create_pipeline_tuning_options(speed_level=1)
    options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)


def _cached(name: str, emit: Callable[[], ir.Module]) -> bytes:
    """A damaged file would crash the process, so each begins with a digest of the rest."""
    file = cache_folder() / f"{name}.bin"
    with suppress(OSError):
        stored = file.read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return stored[_DIGEST_BYTES:]
    log.debug(f"Compiling the kernel {name}, once for this computer")
    machine_code = _compiled(emit())
    with suppress(OSError, InputError):  # a full disk costs only the next start its time
        write_atomically(file, hashlib.sha256(machine_code).digest() + machine_code)
    return machine_code


class Routine:
    """A function of integers and addresses, emitted by `emit(code, *arguments, **variant)`.

    Calling this with a variant gives the address of its machine code, compiled on first use.
    """

    def __init__(self, emit: Callable[..., None]) -> None:
        self._emit = emit
        self._addresses: dict[tuple[Any, ...], int] = {}

    def __call__(self, **variant: Any) -> int:
        key = tuple(variant.values())
        if key not in self._addresses:
            with _loading:
                if key not in self._addresses:
                    self._addresses[key] = self._load(variant)
        return self._addresses[key]

    def _load(self, variant: dict[str, Any]) -> int:
        words = [getattr(value, "__name__", str(value)) for value in variant.values()]
        name = "_".join([self._emit.__name__, *words])
        machine_code = _cached(name, lambda: self._module(name, variant))
        _linker().add_object_file(binding.ObjectFileRef.from_data(machine_code))
        _linker().finalize_object()
        return _linker().get_function_address(name)

    def _arity(self, variant: dict[str, Any]) -> int:
        return len(inspect.signature(self._emit).parameters) - len(variant) - 1

    def _body(self, code: Code, arguments: list[Value], variant: dict[str, Any]) -> None:
        self._emit(code, *arguments, **variant)

    def _module(self, name: str, variant: dict[str, Any]) -> ir.Module:
        kind = ir.FunctionType(ir.VoidType(), [WORD] * self._arity(variant))
        function = ir.Function(ir.Module(), kind, name)
        function.attributes.add("nounwind")
        function.attributes.alignstack = CACHE_LINE  # or spilled registers would straddle two
        builder, body = ir.IRBuilder(function.append_basic_block()), function.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        self._body(Code(builder), [Value(builder, a, np.int64) for a in function.args], variant)
        builder.ret_void()
        return function.module
