"""A Program's instructions as text."""

from engine.errors import InputError
from engine.net import program as isa
from engine.net.network import CpuLayer
from engine.profile.memory import title_of


def disassemble(program: isa.Program, layer: int | None = None) -> str:
    """All instructions, or those of the layer with this index in Network.layers()."""
    every = list(program.network.layers())
    if layer is not None and not 0 <= layer < len(every):
        raise InputError(f"there is no layer {layer}: they are numbered 0 to {len(every) - 1}")
    wanted = None if layer is None else _served_as(program, layer)
    lines, running = [], None
    for position, instruction in enumerate(program.instructions):
        if wanted not in (None, instruction.layer):
            continue
        served = every[instruction.layer]
        if instruction.layer != running:
            running = instruction.layer
            lines += ["", f"; layer {running}: {served.name!r} ({served.kind})"]
        call = "the CPU segment that starts here" if isinstance(served, CpuLayer) else served.kind
        operands = _operands(program, instruction) or call
        lines.append(f"{position:6}  {type(instruction).__name__.lower():8}{operands}")
    if layer is not None and not lines:
        return f"; layer {layer}: {every[layer].name!r} has no instructions: nothing has to move\n"
    return "\n".join(lines[1:]) + "\n"


def _served_as(program: isa.Program, layer: int) -> int:
    """One call runs a whole CPU segment, in the name of its first layer."""
    segments = program.network.cpu_segments().items()
    return next((first for first, s in segments if 0 <= layer - first < len(s.layers)), layer)


def _operands(program: isa.Program, instruction: isa.AnyInstruction) -> str:
    def shown(region: isa.Region) -> str:
        buffer = program.buffers[region.buffer]
        memory = title_of(buffer.memory, program.hardware)
        memory = buffer.memory if buffer.memory in isa.IN_DRAM else memory
        shape = "x".join(map(str, region.shape))
        return f"{memory}[{buffer.offset + region.offset:#x}] {region.dtype} {shape}".rstrip()

    match instruction:
        case isa.Copy():
            return f"{shown(instruction.destination)} <- {shown(instruction.source)}"
        case isa.Send():
            return f"{shown(instruction.destination)} <- host {instruction.tensor.name!r}"
        case isa.Receive():
            return f"host {instruction.tensor.name!r} <- {shown(instruction.source)}"
        case isa.Compute(weights=weights, parameters=parameters):
            operands = [shown(source) for source in instruction.sources]
            operands += [f"weights {shown(weights)}"] if weights else []
            operands += (
                [f"{'bias' if weights else 'constant'} {shown(parameters)}"] if parameters else []
            )
            place = f"  ; channel {instruction.channel}, row {instruction.row}" if weights else ""
            return f"{shown(instruction.destination)} <- {', '.join(operands)}{place}"
    return ""
