"""Fitting each weighted layer, in order, to the float model's sums.

A layer is fitted on what the quantized layers before it really give, so it also makes up for
their errors. Scales and shifts stay those that the arithmetic derives.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import PerChannel, Real
from engine.net.layers import AnyLayer, Constant
from engine.net.network import CpuSegment, Network
from engine.quantize.bias import stored_bias
from engine.quantize.lowering import Lower, Refiner
from engine.quantize.tuning.evidence import Evidence
from engine.quantize.tuning.patches import groups_of, patches_at, positions
from engine.quantize.tuning.replay import Replay
from engine.quantize.tuning.rounding import Regression, Snap

# The shares of the largest weight at which a layer with one scale may be clipped.
_CLIPS = (1.0, 0.85, 0.72, 0.6, 0.5, 0.35)


class Fitter(Refiner):
    def __init__(self, plan: Network, evidence: Evidence, fallback: Refiner) -> None:
        self._replay, self._evidence = Replay(plan, evidence.samples), evidence
        self._gains, self._fallback = plan.gains, fallback

    def observe(self, step: AnyLayer | CpuSegment) -> None:
        self._replay.run(step)

    def lower(self, layer: layers.Weighted, lower: Lower) -> layers.Weighted:
        nearest, evidence = self._fallback.lower(layer, lower), self._evidence
        sums = evidence.sums.get(layer.name)
        if sums is None or isinstance(nearest.weights.coding, Real):
            return nearest
        patches = [
            patches_at(layer, codes, positions(layer, sample, evidence.positions_each))
            for sample, codes in enumerate(self._replay.codes(layer.inputs[0]))
        ]
        wanted = np.concatenate(sums) * self._gains.get(layer.output.name, np.float32(1))
        fit = _Fit(layer, lower, patches, wanted, len(patches[0]) * len(evidence.fitted))
        return min([nearest, *fit.candidates()], key=fit.error)


class _Fit:
    def __init__(
        self,
        layer: layers.Weighted,
        lower: Lower,
        patches: Sequence[np.ndarray],
        wanted: np.ndarray,
        fitted: int,
    ) -> None:
        self._layer, self._lower, self._fitted = layer, lower, fitted
        self._groups = groups = groups_of(layer)
        self._inputs = _by_group(np.concatenate(patches), groups)
        self._wanted = _by_group(wanted, groups)
        self._mean_input = self._inputs[:, :fitted].mean(1, np.float64, keepdims=True)
        self._mean_wanted = self._wanted[:, :fitted].mean(1, np.float64, keepdims=True)

    def error(self, lowered: layers.Weighted) -> float:
        """On the samples that are not fitted, with the noise of rounding the output."""
        held = slice(self._fitted, None)
        sums = self._inputs[:, held] @ self._matrix(lowered.weights.decode())
        errors = sums + self._row(stored_bias(lowered).decode()) - self._wanted[:, held]
        return float(np.mean(np.square(errors))) + _rounding_noise(lowered)

    def candidates(self) -> Iterator[layers.Weighted]:
        centred = Regression(self._inputs - self._mean_input.astype(np.float32), self._fitted)
        ideal = centred.corrected(
            self._matrix(self._layer.weights.decode()),
            self._wanted - self._mean_wanted.astype(np.float32),
        )
        clipped, grid = self._clipped(ideal)
        rounded = centred.rounded(ideal, self._snap(grid.weights))
        bias = self._bias_for(rounded)
        lowered = self._lowered(clipped, bias)
        same_grid = np.array_equal(lowered.weights.decode(), grid.weights.decode())
        if same_grid:
            yield (result := self._with_weights(lowered, rounded))
        if (
            not same_grid
            or np.mean((stored_bias(lowered).decode() - bias) ** 2) > self.error(result) / 20
        ):
            # The bias is too coarse to take the mean error, so the weights must.
            lack = self._wanted - self._inputs @ ideal - self._row(stored_bias(lowered).decode())
            whole = Regression(self._inputs, self._fitted)
            yield self._with_weights(
                lowered, whole.rounded(ideal, self._snap(lowered.weights), lack)
            )

    def _clipped(self, ideal: np.ndarray) -> tuple[np.ndarray, layers.Weighted]:
        """Clipping gives a shared scale finer steps, and on some chips the output too."""
        bias = self._bias_for(ideal)
        whole = self._lowered(ideal, bias)
        coding = whole.weights.coding
        if not isinstance(coding, PerChannel) or np.ptp(coding.scales):
            return ideal, whole
        power = self._inputs[:, : self._fitted].var(axis=1)[:, :, None]

        def noise(lowered: layers.Weighted) -> float:
            errors = (self._matrix(lowered.weights.decode()) - ideal) ** 2
            return float((errors * power).sum(axis=1).mean()) + _rounding_noise(lowered)

        limits = np.abs(ideal).max() * np.array(_CLIPS[1:], np.float32)
        options = (np.clip(ideal, -limit, limit) for limit in limits)
        tried = [(ideal, whole), *((option, self._lowered(option, bias)) for option in options)]
        return min(tried, key=lambda pair: noise(pair[1]))

    def _bias_for(self, weights: np.ndarray) -> np.ndarray:
        return (self._mean_wanted - self._mean_input @ weights).ravel().astype(np.float32)

    def _lowered(self, weights: np.ndarray, bias: np.ndarray) -> layers.Weighted:
        real = Constant(self._filters(weights), Real())
        return self._lower(replace(self._layer, weights=real, bias=bias))

    def _snap(self, grid: Constant) -> Snap:
        coding = grid.coding
        if not isinstance(coding, PerChannel):
            return lambda weights: coding.decode(coding.encode(weights))
        steps = coding.scales.astype(np.float32).reshape(self._groups, -1)
        # The codes reach as far as the arithmetic's own do, but for its one extra negative code.
        top = np.float32(max(int(grid.codes.max()), (-int(grid.codes.min()) - 1) | 1))
        return lambda weights: np.minimum(np.maximum(np.rint(weights / steps), -top), top) * steps

    def _with_weights(self, lowered: layers.Weighted, weights: np.ndarray) -> layers.Weighted:
        coding, filters = lowered.weights.coding, self._filters(weights)
        if isinstance(coding, PerChannel):
            steps = coding.scales.reshape(-1, *[1] * (filters.ndim - 1))
            codes = np.rint(filters / steps).astype(coding.dtype)
        else:
            codes = coding.encode(filters)
        return replace(lowered, weights=Constant(codes, coding))

    def _matrix(self, filters: np.ndarray) -> np.ndarray:
        grouped = filters.reshape(self._groups, len(filters) // self._groups, -1)
        return np.ascontiguousarray(grouped.swapaxes(1, 2), np.float32)

    def _filters(self, matrix: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(matrix.swapaxes(1, 2)).reshape(self._layer.weights.codes.shape)

    def _row(self, bias: np.ndarray) -> np.ndarray:
        return bias.astype(np.float32).reshape(self._groups, 1, -1)


def _by_group(rows: np.ndarray, groups: int) -> np.ndarray:
    return np.ascontiguousarray(rows.reshape(len(rows), groups, -1).swapaxes(0, 1), np.float32)


def _rounding_noise(lowered: layers.Weighted) -> float:
    return getattr(lowered.output.coding, "scale", 0.0) ** 2 / 12
