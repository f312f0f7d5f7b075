"""From a quantized network to a Program: order, place, tile, pack, and emit."""

from engine.compiler.allocation import allocate
from engine.compiler.emission import emit
from engine.compiler.ordering import order_steps
from engine.compiler.storage import plan_storage
from engine.net.compiled_file import Compiled
from engine.net.hardware import Hardware
from engine.net.network import Network
from engine.net.program import Program


def compile_network(network: Network, hardware: Hardware, batch: int = 1) -> Program:
    steps = order_steps(network, hardware)
    storage = plan_storage(steps, hardware)
    return emit(network, steps, storage, allocate(storage.blocks, hardware), hardware, batch)


def program_of(compiled: Compiled) -> Program:
    """The stored program, or else a new one."""
    return compiled.program or compile_network(compiled.network, compiled.hardware, compiled.batch)
