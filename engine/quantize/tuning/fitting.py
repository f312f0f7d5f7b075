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
from engine.quantize.tuning.rounding import LEFT_BY_FITTING, Regression, Snap
from engine.quantize.tuning.sharing import product

# The shares of the largest weight at which a layer with one scale may be clipped.
_CLIPS = (0.85, 0.72, 0.6, 0.5, 0.35)
_LEAST_WASTE, _MARGIN = 1.01, 1.001
# A small layer is rounded on several grids, and the result decides among them.
_SMALL_LAYER, _GRIDS_TRIED = 2**14, 3


class Fitter(Refiner):
    def __init__(self, plan: Network, evidence: Evidence, fallback: Refiner) -> None:
        self._replay, self._evidence = Replay(plan, evidence.samples), evidence
        self._gains, self._fallback = plan.gains, fallback

    def observe(self, step: AnyLayer | CpuSegment) -> None:
        self._replay.run(step)

    def lower(self, layer: layers.Weighted, lower: Lower) -> layers.Weighted:
        nearest, evidence = self._fallback.lower(layer, lower), self._evidence
        sums = evidence.sums.get(layer.output.name)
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
        sums = product(self._inputs[:, held], self._matrix(lowered.weights.decode()))
        errors = sums + self._row(stored_bias(lowered).decode()) - self._wanted[:, held]
        return float(np.mean(np.square(errors))) + _rounding_noise(lowered)

    def candidates(self) -> Iterator[layers.Weighted]:
        centred = Regression(self._inputs - self._mean_input.astype(np.float32), self._fitted)
        whole = Regression(self._inputs, self._fitted)
        ideal = centred.corrected(
            self._matrix(self._layer.weights.decode()),
            self._wanted - self._mean_wanted.astype(np.float32),
        )
        for limited, grid in self._grids(ideal):
            rounded = centred.rounded(ideal, self._snap(grid.weights))
            bias = self._bias_for(rounded)
            lowered = self._lowered(limited, bias)
            stored = stored_bias(lowered).decode()
            if np.array_equal(lowered.weights.decode(), grid.weights.decode()):
                yield (result := self._with_weights(lowered, rounded))
                if np.mean((stored - bias) ** 2) <= self.error(result) / 20:
                    continue
            # The bias is too coarse to take the mean error, so the weights must.
            lack = self._wanted - product(self._inputs, ideal) - self._row(stored)
            yield self._with_weights(
                lowered, whole.rounded(ideal, self._snap(lowered.weights), lack)
            )

    def _grids(self, ideal: np.ndarray) -> list[tuple[np.ndarray, layers.Weighted]]:
        """The likeliest limits for weights that share a scale, each with the layer that it gives.

        The largest weight sets their step. Where a chip rescales by a shift alone, it also sets the
        output's, which wastes up to half of the codes unless that weight is just right.
        """
        bias = self._bias_for(ideal)
        whole = self._lowered(ideal, bias)
        if not _shares_scale(whole.weights):
            return [(ideal, whole)]
        power = self._inputs[:, : self._fitted].var(axis=1)[:, :, None]
        shares = list(_CLIPS)
        if _step(whole) and (waste := _step(whole) / _step(self._layer)) > _LEAST_WASTE:
            shares += [factor * _MARGIN / waste for factor in (2, 1, 0.5)]
        largest = np.abs(ideal).max()

        def noise(lowered: layers.Weighted) -> float:
            errors = (self._matrix(lowered.weights.decode()) - ideal) ** 2
            left = float((errors * power).sum(axis=1).mean()) * LEFT_BY_FITTING
            return left + _rounding_noise(lowered)

        options = (_limited(ideal, np.float32(largest * share), power) for share in shares)
        tried = [(ideal, whole), *((option, self._lowered(option, bias)) for option in options)]
        count = _GRIDS_TRIED if ideal.size <= _SMALL_LAYER else 1
        return sorted(tried, key=lambda pair: noise(pair[1]))[:count]

    def _bias_for(self, weights: np.ndarray) -> np.ndarray:
        return (self._mean_wanted - self._mean_input @ weights).ravel().astype(np.float32)

    def _lowered(self, weights: np.ndarray, bias: np.ndarray) -> layers.Weighted:
        real = Constant(self._filters(weights), Real())
        return self._lower(replace(self._layer, weights=real, bias=bias))

    def _snap(self, grid: Constant) -> Snap:
        coding = grid.coding
        if not isinstance(coding, PerChannel):
            return lambda weights, _: coding.decode(coding.encode(weights))
        steps = coding.scales.astype(np.float32).reshape(self._groups, -1)
        # The codes reach as far as the arithmetic's own do, but for its one extra negative code.
        top = np.float32(max(int(grid.codes.max()), (-int(grid.codes.min()) - 1) | 1))
        # A toolchain derives a shared scale from the largest weight, so that one keeps its code.
        codes = self._matrix(grid.codes)
        group, pinned, output = np.unravel_index(np.abs(codes).argmax(), codes.shape)
        pins = _shares_scale(grid)

        def snap(weights: np.ndarray, term: int) -> np.ndarray:
            nearest = np.minimum(np.maximum(np.rint(weights / steps), -top), top)
            if pins and term == pinned:
                nearest[group, output] = codes[group, pinned, output]
            return nearest * steps

        return snap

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


def _shares_scale(weights: Constant) -> bool:
    return isinstance(weights.coding, PerChannel) and not np.ptp(weights.coding.scales)


def _limited(weights: np.ndarray, limit: np.float32, power: np.ndarray) -> np.ndarray:
    """Clip the weights. If none reaches the limit, the one that is missed least is raised to it."""
    limited = np.clip(weights, -limit, limit)
    place = ((limit - np.abs(limited)) ** 2 * (power + power.mean() * 1e-3)).argmin()
    limited.flat[place] = np.copysign(limit, limited.flat[place])
    return limited


def _step(layer: layers.Weighted) -> float:
    return getattr(layer.output.coding, "scale", 0.0)


def _rounding_noise(lowered: layers.Weighted) -> float:
    return _step(lowered) ** 2 / 12
