"""A tmfile's scales and zero points: checking them, and turning codes back into real numbers."""

import numpy as np

from engine.errors import InputError
from engine.graph.stated import Stated
from engine.importers.tmfile.records import Kind, Node, Tensor

_SMALLEST_SCALE = 1e-30  # of a variable; float32 cannot work with less
_WEIGHTED = ("Convolution", "Deconvolution", "FullyConnected")


def is_quantized(tensor: Tensor) -> bool:
    return tensor.dtype in ("int8", "uint8") or (
        tensor.dtype.startswith("int") and len(tensor.scales) > 0
    )


def flaw_of(tensor: Tensor) -> str | None:
    """What no quantizer can have meant. An empty filter's scale of 0 is in order."""
    if not is_quantized(tensor):
        return None
    is_constant, count = tensor.kind == Kind.CONSTANT, len(tensor.scales)
    if not count:
        return "no scale"
    if count != 1 and not (is_constant and _channels(tensor) in (1, count)):
        return f"{count} scales for shape {list(tensor.shape)}"
    limits = np.iinfo(tensor.dtype)
    low, high = (limits.min, limits.max) if limits.bits == 8 else (0, 0)
    scales, zero_points = tensor.scales, tensor.zero_points
    with np.errstate(invalid="ignore"):
        is_sound = np.isfinite(scales) & (scales >= (0 if is_constant else _SMALLEST_SCALE))
    is_sound &= (low <= zero_points) & (zero_points <= high)
    if is_sound.all():
        return None
    first = is_sound.argmin()
    return f"scale {scales[first]:.2g} and zero point {zero_points[first]} in {tensor.dtype}"


def require_sound_weights(nodes: list[Node]) -> None:
    """Names every layer whose weights are lost, each by its first bad tensor."""
    found = []
    for node in nodes:
        operands = node.inputs[1:] if node.type in _WEIGHTED else ()
        flaws = [(t, flaw) for t in operands if t.kind == Kind.CONSTANT and (flaw := flaw_of(t))]
        found += [f"'{t.name}' of layer '{node.name}' has {flaw}" for t, flaw in flaws[:1]]
    if found:
        raise InputError(
            f"these weights cannot be recovered: {'; '.join(found)}. Tengine's quantizer does "
            "this to a layer with one output channel. Open the float model, and quantize it here"
        )


def stated_of(tensor: Tensor) -> Stated | None:
    """Of a tensor without a flaw."""
    if not is_quantized(tensor):
        return None
    if tensor.kind != Kind.CONSTANT:
        return Stated(tensor.scales, tensor.zero_points, tensor.dtype)
    if tensor.data is None:
        return None
    # A lone channel's record may be there twice, which keeps Tengine from crashing.
    scales, zero_points = (a[: _channels(tensor)] for a in (tensor.scales, tensor.zero_points))
    is_empty = scales == 0
    codes = np.where(_along(is_empty, tensor), _along(zero_points, tensor), tensor.data)
    scales = np.where(is_empty, scales.max() or np.float32(1), scales)
    return Stated(scales, zero_points, tensor.dtype, _axis(tensor), codes.astype(tensor.dtype))


def real_values(tensor: Tensor) -> np.ndarray:
    """A constant in float32, computed as Tengine does before it hands weights to NVDLA."""
    if tensor.data is None:
        return np.broadcast_to(np.float32(0), tensor.shape)
    stated = stated_of(tensor)
    if stated is None:
        return tensor.data.astype(np.float32)
    steps = (stated.codes - _along(stated.zero_points, tensor)).astype(np.float32)
    with np.errstate(over="ignore"):
        return np.asarray(steps * _along(stated.scales, tensor))


def _axis(tensor: Tensor) -> int:
    """The channels are first, but a bias from Darknet has the shape 1, 1, 1, K."""
    count = len(tensor.scales)
    is_row = count > 1 and tensor.shape and tensor.shape[-1] == count == np.prod(tensor.shape)
    return len(tensor.shape) - 1 if is_row else 0


def _channels(tensor: Tensor) -> int:
    return tensor.shape[_axis(tensor)] if tensor.shape else 1


def _along(values: np.ndarray, tensor: Tensor) -> np.ndarray:
    return values.reshape([-1 if axis == _axis(tensor) else 1 for axis in range(len(tensor.shape))])
