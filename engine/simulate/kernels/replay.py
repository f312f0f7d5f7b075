"""Steps recorded once, with every result kept in an array of its own, and then run many times.

A `Schedule` is faster, as it fuses layers and reuses their memory, but it shows no inner tensor.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engine.net.layers import Tensor
from engine.simulate.kernels.base import CompiledKernel, Corner
from engine.simulate.kernels.memory import new_tensor
from engine.simulate.kernels.placing import Buffers, images_for, stand_ins
from engine.simulate.kernels.tape import Action, joined
from engine.simulate.steps import Part, Step


@dataclass(eq=False, slots=True)
class Slot:
    """Holds a tensor: in a fixed array of channels-last memory, or in a new one for each run."""

    array: Any = None
    is_fixed: bool = False


class Recording:
    """For one run at a time, on one thread."""

    def __init__(self) -> None:
        self.actions: list[Action] = []
        self._spare = Buffers()

    def add(self, part: Part, inputs: Sequence[Slot]) -> list[Slot]:
        step, kernel = part.step, part.kernel
        if not isinstance(kernel, CompiledKernel):
            outputs = [Slot() for _ in step.outputs]
            self.actions.append(partial(_compute, step, inputs, outputs))
            return outputs
        (output,) = step.outputs
        arrays = [*map(self._fixed, step.inputs, inputs), _array_for(output)]
        (*sources, target), before, after = stand_ins(images_for(kernel, arrays), self._spare, ())
        self.actions.append([[*before, *kernel.calls(sources, target, Corner()), *after]])
        return [Slot(arrays[-1], is_fixed=True)]

    def finish(self) -> list[Callable[[], None]]:
        return joined(self.actions)

    def _fixed(self, tensor: Tensor, slot: Slot) -> np.ndarray:
        if slot.is_fixed:
            return slot.array
        array = _array_for(tensor)
        self.actions.append(partial(_place, slot, array))
        return array


def _array_for(tensor: Tensor) -> np.ndarray:
    return new_tensor(tensor.shape, tensor.coding.dtype)


def _place(slot: Slot, array: np.ndarray) -> None:
    if slot.array.shape != array.shape:
        raise ValueError(f"{slot.array.shape} is not {array.shape}")
    array[...] = slot.array


def _compute(step: Step, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> None:
    results = step.compute([slot.array for slot in inputs], 1)
    for slot, result in zip(outputs, results, strict=True):
        slot.array = result
