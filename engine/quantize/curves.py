"""What becomes of a tensor that only activation functions read."""

from collections.abc import Callable

import numpy as np

from engine.net import layers
from engine.net.layers import AnyLayer
from engine.quantize.demands import Demands
from engine.simulate.specification import OPERATIONS, evaluate

Curve = Callable[[np.ndarray], np.ndarray]


def curve_after(name: str, demands: Demands) -> Curve | None:
    """From the tensor's values to those that later layers see, as for `x * sigmoid(x)`.

    Where this is flat, clipping the tensor costs nothing.
    """
    chain: list[AnyLayer] = []
    known = [name]
    for tensor in known:
        for reader in demands.readers.get(tensor, ()):
            is_new = reader.output.name not in known
            if is_new and _is_pointwise(reader) and all(t.name in known for t in reader.inputs):
                chain.append(reader)
                known.append(reader.output.name)
    seen = [
        tensor
        for tensor in known
        if tensor in demands.exits
        or any(reader.output.name not in known for reader in demands.readers.get(tensor, ()))
    ]
    if len(seen) != 1 or seen == [name]:
        return None

    def curve(values: np.ndarray) -> np.ndarray:
        results = {name: values.astype(np.float32)}
        for layer in chain:
            results[layer.output.name] = _applied(layer, [results[t.name] for t in layer.inputs])
        return results[seen[0]]

    return curve


def _is_pointwise(layer: AnyLayer) -> bool:
    if isinstance(layer, layers.Elementwise):
        return layer.constant is None and getattr(layer.finish, "slope", None) is None
    return isinstance(layer, layers.Function) and layer.pointwise


def _applied(layer: AnyLayer, operands: list[np.ndarray]) -> np.ndarray:
    if isinstance(layer, layers.Function):
        return evaluate(layer, operands).reshape(-1)
    assert isinstance(layer, layers.Elementwise)
    return layer.finish.apply(OPERATIONS[layer.operation](*operands), layer.output.coding)
