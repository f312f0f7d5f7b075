"""The loop that runs a tape's calls, on each of the threads that share it."""

from typing import NamedTuple

import numpy as np
from llvmlite import ir

from engine.simulate.kernels.native.arguments import PATH
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value, Variable, call_intrinsic

# Turns of waiting for another thread, before giving up the core that it may be waiting for.
PATIENCE = 5000


class Task(NamedTuple):
    after: int  # it may start when so many tasks are done
    first_call: int
    stop_call: int


@Routine
def play(
    code: Code, progress: Value, tasks: Value, count: Value, calls: Value, scratch: Value
) -> None:
    """`progress` counts the tasks taken and those done. A call is a routine and its record.

    One more task, an empty one, follows the `count` that do the work.
    """
    builder, waited = code.builder, Variable(count.like(0))
    taken, done = progress.pointer(np.int64), (progress + 8).pointer(np.int64)

    def current(counter: object) -> Value:
        return Value(builder, builder.load_atomic(counter, "acquire", 8), np.int64)

    with code.repeat_while(lambda: (current(done) < count) & (waited.value < PATIENCE)):
        index = current(taken)
        task = (tasks + index * (8 * len(Task._fields))).record(Task)
        with code.either((index < count) & (current(done) >= task.after)) as (ready, waiting):
            with ready:
                outcome = builder.cmpxchg(taken, index.ir, (index + 1).ir, "seq_cst")
                with code.when(Value(builder, builder.extract_value(outcome, 1), bool)):
                    with code.loop(task.first_call, task.stop_call) as call:
                        calls.item(call * 2).run(calls.item(call * 2 + 1), scratch)
                    builder.atomic_rmw("add", done, count.like(1).ir, "seq_cst")
                    waited.value = count.like(0)
            with waiting:
                waited.value += 1
                if PATH != "portable":
                    call_intrinsic(builder, "llvm.x86.sse2.pause", ir.VoidType())
