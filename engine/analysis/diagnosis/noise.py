"""How much a weighted layer's channels suffer from its input's rounding, and from its weights'.

Each channel's noise is set against that channel's own variance. A whole tensor's SQNR hears only
the loud channels, and the next layer may well depend on the faint ones.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.analysis.diagnosis.witness import Witness
from engine.net import layers
from engine.net.finish import FloatFinish
from engine.quantize.channels import Channels
from engine.quantize.drafting import Draft
from engine.quantize.tuning.gains import by_channel

_STILL = 1e-4  # of the tensor's largest value: a channel that moves less is constant


class Weighed(NamedTuple):
    layer: layers.Weighted  # in codes
    exact: np.ndarray  # its weights as `by_channel` lays them out; after tuning, the rounded ones
    source: Channels
    result: Channels
    from_input: float  # noise over variance, as a mean over the channels that vary
    from_weights: float

    @property
    def name(self) -> str:
        return self.layer.sources[0]


def weighed_layers(witness: Witness, draft: Draft, is_tuned: bool) -> Iterator[Weighed]:
    for layer in witness.layers:
        planned = draft.demands.writers.get(layer.output.name)
        if not (isinstance(layer, layers.Weighted) and isinstance(planned, layers.Weighted)):
            continue
        source, result = (witness.channels.get(t.name) for t in (layer.inputs[0], layer.output))
        error = witness.errors.get(layer.inputs[0])
        if not (
            source and result and error and np.isfinite(source.power.sum() + result.power.sum())
        ):
            continue
        rounded = by_channel(layer)
        exact = rounded if is_tuned else by_channel(planned)
        alive = varying(result)
        if exact.shape == rounded.shape and alive.any():
            # Except under min-max, the bias makes up for what the weights' errors do to the mean.
            is_plain = draft.arithmetic.recipe.calibrator == "minmax"
            moved = source.power if is_plain else source.variance
            felt = _open_share(planned, result)[alive] / np.maximum(result.variance[alive], 1e-30)
            shares = (
                float(np.minimum(noise[alive] * felt, 1).mean())
                for noise in (_passed(exact, error.power), _passed(rounded - exact, moved))
            )
            yield Weighed(layer, exact, source, result, *shares)


def varying(channels: Channels) -> np.ndarray:
    return channels.high - channels.low > _STILL * channels.magnitude.max()


def _open_share(planned: layers.Weighted, result: Channels) -> np.ndarray:
    """Roughly how often a fused ReLU lets each channel through, and its noise with it."""
    if isinstance(planned.finish, FloatFinish) and planned.finish.low == 0:
        return result.mean**2 / np.maximum(result.power, 1e-30)
    return np.ones(len(result.mean))


def _passed(weights: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """The power in each output channel, from independent inputs of these powers."""
    squares = np.einsum("goic,goic->goi", weights, weights)
    return np.einsum("goi,gi->go", squares, powers.reshape(len(weights), -1)).ravel()
