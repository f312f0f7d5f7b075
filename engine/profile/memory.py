"""Which buffers are in use when, and how full each memory gets."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from engine.net import program as isa
from engine.net.hardware import Hardware
from engine.profile.result import MemoryMap, MemoryUse, Rectangle, Span


def title_of(memory: isa.Memory, hardware: Hardware) -> str:
    return {"shared": hardware.shared_name, "local": hardware.local_name}.get(memory, "DRAM")


def _buffers_of(instruction: isa.AnyInstruction) -> Iterator[int]:
    return (region.buffer for region in (*instruction.reads(), *instruction.writes()))


def memory_map(program: isa.Program, spans: Sequence[Span]) -> MemoryMap:
    uses: dict[int, list[Span]] = defaultdict(list)
    for span in spans:
        for number in _buffers_of(program.instructions[span.instruction]):
            uses[number].append(span)
    return MemoryMap(
        tuple(
            Rectangle(
                buffer.memory,
                buffer.name,
                users[0].layer,
                buffer.offset,
                buffer.size,
                min(span.start_ms for span in users),
                max(span.end_ms for span in users),
            )
            for number, users in uses.items()
            if (buffer := program.buffers[number]).memory != "constants"
        )
    )


def peak_bytes(program: isa.Program, memory: isa.Memory) -> int:
    """The most that is live during one layer. Buffers in the very same place count once."""
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    step, running = 0, None
    for instruction in program.instructions:
        layer = None if isinstance(instruction, isa.Send | isa.Receive) else instruction.layer
        step += layer is None or layer != running
        running = layer
        for number in _buffers_of(instruction):
            if program.buffers[number].memory == memory:
                first.setdefault(number, step)
                last[number] = step
    changes = [(at, 1, number) for number, at in first.items()]
    changes += [(at + 1, -1, number) for number, at in last.items()]
    users = Counter[tuple[int, int]]()
    live = peak = 0
    for _, change, number in sorted(changes):
        buffer = program.buffers[number]
        place = (buffer.offset, buffer.size)
        live += buffer.size * (bool(users[place] + change) - bool(users[place]))
        users[place] += change
        peak = max(peak, live)
    return peak


def memory_uses(program: isa.Program) -> tuple[MemoryUse, ...]:
    hardware = program.hardware
    levels: list[tuple[isa.Memory, str, int, int | None]] = [
        ("arena", "DRAM arena", program.arena_bytes, None),
        ("constants", "DRAM constants", len(program.image), None),
        ("shared", hardware.shared_name, peak_bytes(program, "shared"), hardware.shared_bytes),
        (
            "local",
            hardware.local_name,
            max(local_bytes(program).values(), default=0),
            hardware.local_bytes,
        ),
    ]
    return tuple(
        MemoryUse(memory=memory, title=title, used_bytes=used, capacity_bytes=capacity)
        for memory, title, used, capacity in levels
        if capacity != 0
    )


def local_bytes(program: isa.Program) -> dict[int, int]:
    """By layer: its slots in the local memory, each as full as it gets."""
    slots: dict[int, dict[int, int]] = defaultdict(dict)
    for instruction in program.instructions:
        for region in instruction.writes():
            if (buffer := program.buffers[region.buffer]).memory == "local":
                own = slots[instruction.layer]
                own[buffer.offset] = max(buffer.size, own.get(buffer.offset, 0))
    return {layer: sum(own.values()) for layer, own in slots.items()}
