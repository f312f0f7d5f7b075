"""The units in which a network is run: NPU layers and CPU segments."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import onnx

from engine.errors import InputError
from engine.graph.runtime import FloatSession
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuSegment
from engine.simulate import kernels

if TYPE_CHECKING:
    from engine.simulate.kernels.tape import Action

Compute = Callable[[Sequence[np.ndarray], int], Sequence[np.ndarray]]


class Step(NamedTuple):
    """An NPU layer or a CPU segment: from input codes and a thread count to output codes."""

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    compute: Compute
    on_npu: bool


class Part(NamedTuple):
    """A step with what it was made from, so that a schedule can do the same more quickly."""

    step: Step
    layer: AnyLayer | None = None
    kernel: kernels.Kernel | None = None
    segment: CpuSegment | None = None
    region: np.ndarray | None = None  # the step copies its one tensor to this array, or from it
    action: "Action | None" = None  # the step has no tensors, and does this


def npu_part(layer: AnyLayer, kernel: kernels.Kernel) -> Part:
    step = Step(layer.inputs, (layer.output,), lambda codes, n: [kernel(codes, n)], True)
    return Part(step, layer, kernel)


def cpu_part(segment: CpuSegment, traced: bool = False) -> Part:
    return Part(cpu_step(segment, traced), segment=segment)


def npu_step(layer: AnyLayer) -> Step:
    return npu_part(layer, kernels.prepare(layer)).step


def cpu_step(segment: CpuSegment, traced: bool = False) -> Step:
    model, outputs = segment.onnx, segment.outputs
    if traced:
        outputs = tuple(tensor for layer in segment.layers for tensor in layer.outputs)
        proto = onnx.load_from_string(model)
        del proto.graph.output[:]
        proto.graph.output.extend(onnx.ValueInfoProto(name=tensor.name) for tensor in outputs)
        model = proto.SerializeToString()
    return Step(segment.inputs, outputs, partial(_run, cpu_session(model), outputs), False)


def cpu_session(model: bytes) -> FloatSession:
    """One thread and no fusions, so that results depend on neither the load nor tracing."""
    return FloatSession(model, threads=1, optimize=False)


def _run(
    session: FloatSession, outputs: Sequence[Tensor], values: Sequence[np.ndarray], _: int
) -> list[np.ndarray]:
    feed = {name: np.asarray(v, order="C") for name, v in zip(session.inputs, values, strict=True)}
    results = list(session.run(feed).values())
    for tensor, result in zip(outputs, results, strict=True):
        if isinstance(result, np.ndarray) and not _is_as_stated(result, tensor):
            raise InputError(
                f"a CPU segment gives '{tensor.name}' as {result.dtype} {result.shape}, and the "
                f"network needs {tensor.coding.dtype} {tensor.shape}"
            )
    return results


def _is_as_stated(array: np.ndarray, tensor: Tensor) -> bool:
    """An unknown size is -1, and an unknown rank has no sizes."""
    has_sizes = array.ndim == len(tensor.shape) and all(
        stated in (-1, size) for stated, size in zip(tensor.shape, array.shape, strict=True)
    )
    return array.dtype == tensor.coding.dtype and (has_sizes or not tensor.shape)
