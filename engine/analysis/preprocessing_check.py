"""Whether inputs are of the size that a network was trained on, judged by how it responds.

A batch norm near the input recorded that size, so it decides where there is one. Otherwise only
gross errors show. Responses are taken after whatever the network does to its own input.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.ancestry import sources_of
from engine.graph.custom import UNKNOWN_DOMAIN
from engine.graph.extract import extract
from engine.graph.model import Model
from engine.graph.runtime import Arrays, FloatSession
from engine.graph.values import constant_input, name_of

Verdict = Literal["matches", "plausible", "indifferent", "too_large", "too_small", "off_centre"]
Evidence = Literal["batch_norm", "first_layer", "outputs"]

WEIGHTED = ("Conv", "ConvTranspose", "Gemm", "MatMul")
SLIP = 255  # the usual mistake: dividing by it once too often, or not at all
HUSHES = (64, SLIP)  # too small: by a standard deviation of the pixels, or by their whole range
SPREAD_RATIO, CENTRE_DEVIATIONS = 6.0, 2.5  # how far from a batch norm's statistics is too far
# Of a first layer's standard deviation. Nets that were trained on raw pixels pass STRONG.
FAINT, STRONG, ABSURD = 0.02, 20.0, 500.0
LOUD = 30.0  # root mean square of a last layer; a softmax or a sigmoid saturates long before
DEAF, AWAKENING = 0.25, 3.0  # the share of the outputs that depends on the sample, and its growth
PINNED = 0.3  # the share of a first ReLU6's values that lie far past its top
FEWEST = 4  # values of a channel that show its spread; a dense layer gives one for each sample
SAME_ANSWERS = 0.995  # cosine


class Finding(NamedTuple):
    verdict: Verdict
    evidence: Evidence
    layer: str
    figure: float  # a ratio to the batch norm's statistics, or else the response's size

    @property
    def is_warning(self) -> bool:
        return self.verdict in ("too_large", "too_small", "off_centre")


def _upstream(nodes: Iterable[ir.Node | None], until: Sequence[str] = ()) -> set[ir.Node]:
    """These nodes and those that feed them, not looking behind the types in `until`."""
    found: set[ir.Node] = set()
    waiting = list(nodes)
    while waiting:
        if (node := waiting.pop()) is not None and node not in found:
            found.add(node)
            if node.op_type not in until:
                waiting += [value.producer() for value in node.inputs if value is not None]
    return found


class _Tap:
    """Runs only what some values need, so that an unknown layer behind them does no harm."""

    def __init__(self, model: Model, values: Sequence[ir.Value]) -> None:
        needed = _upstream(value.producer() for value in values)
        nodes = [node for node in model.graph if node in needed]
        if unknown := [node for node in nodes if node.domain == UNKNOWN_DOMAIN]:
            raise InputError("nothing can run this layer", layer=sources_of(unknown[0])[0])
        self._model, self._names = model, [name_of(value) for value in values]
        self._session = FloatSession(extract(nodes)) if nodes else None

    def read(self, samples: Sequence[Arrays], factor: float = 1) -> list[np.ndarray]:
        """Each value over all samples, which are joined along its first axis."""
        runs = []
        for sample in samples:
            scaled = {k: v * factor if v.dtype.kind == "f" else v for k, v in sample.items()}
            values = self._model.checked(scaled)
            if session := self._session:
                values = session.run({name: values[name] for name in session.inputs})
            runs.append(values)
        names = [name for name in self._names if name in runs[0]]
        return [np.concatenate([np.atleast_1d(r[n]) for r in runs], dtype="f8") for n in names]


def _by_channel(values: np.ndarray) -> np.ndarray:
    return np.atleast_2d(values).swapaxes(0, 1).reshape(np.atleast_2d(values).shape[1], -1)


def _size(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _liveliness(outputs: Sequence[np.ndarray]) -> float:
    return float(np.median([_size(each - each.mean(0)) / (_size(each) or 1) for each in outputs]))


class PreprocessingCheck:
    def __init__(self, model: Model) -> None:
        if not model.has_weights:
            raise InputError("the weights are needed: name the .caffemodel file")
        self._model = model
        first = next((node for node in model.graph if node.op_type in WEIGHTED), None)
        if first is None:
            raise InputError("the network has no weights to judge by")
        self._norm = self._early_batch_norm()
        watched = self._norm.inputs[0] if self._norm else first.outputs[0]
        assert watched is not None
        self._layer = sources_of(self._norm or first)[0]
        self._first = _Tap(model, [watched])

    def judge(self, samples: Sequence[Arrays]) -> Finding:
        if all(np.ptp(values) == 0 for sample in samples for values in sample.values()):
            raise InputError("every sample is one constant value")
        with np.errstate(all="ignore"):
            response = _by_channel(self._first.read(samples)[0])
            if not np.isfinite(response).all():
                return Finding("too_large", "first_layer", self._layer, np.inf)
            if response.shape[1] < FEWEST:
                return Finding("plausible", "first_layer", self._layer, _size(response))
            if self._norm:
                return self._against_statistics(self._norm, response)
            # Pruning and weight decay leave dead channels, so a lively one speaks for the layer.
            return self._by_size(float(np.percentile(response.std(1), 60)), samples)

    def _early_batch_norm(self) -> ir.Node | None:
        """One with at most one weighted layer before it, whose statistics were not folded away."""
        nodes = (node for node in self._model.graph if node.op_type == "BatchNormalization")
        if (node := next(nodes, None)) is None:
            return None
        mean, variance = constant_input(node, 3), constant_input(node, 4)
        if mean is None or variance is None or not np.any(mean) or not np.any(variance > 0):
            return None
        return node if sum(each.op_type in WEIGHTED for each in _upstream([node])) <= 1 else None

    def _against_statistics(self, norm: ir.Node, response: np.ndarray) -> Finding:
        mean, variance = (np.asarray(constant_input(norm, index), "f8") for index in (3, 4))
        alive = variance > variance.max() * 1e-6
        deviation = np.sqrt(variance[alive])
        ratio = float(np.median(response.std(1)[alive] / deviation))
        offset = _size((response.mean(1) - mean)[alive] / deviation)
        if not 1 / SPREAD_RATIO <= ratio <= SPREAD_RATIO:
            verdict: Verdict = "too_large" if ratio > 1 else "too_small"
            return Finding(verdict, "batch_norm", self._layer, ratio)
        if offset > CENTRE_DEVIATIONS:
            return Finding("off_centre", "batch_norm", self._layer, offset)
        return Finding("matches", "batch_norm", self._layer, ratio)

    @cached_property
    def _last(self) -> _Tap | None:
        """The last weighted layers, whose values no softmax or decoding has squeezed yet."""
        ends = _upstream((value.producer() for value in self._model.graph.outputs), WEIGHTED)
        values = [n.outputs[0] for n in self._model.graph if n in ends and n.op_type in WEIGHTED]
        try:
            return _Tap(self._model, values) if values else None
        except InputError:
            return None  # the first layer alone must do

    def _pinned_share(self, samples: Sequence[Arrays]) -> float:
        """A clip behind the first layer hides too large an input from all that follow."""
        clip = next((node for node in self._model.graph if node.op_type == "Clip"), None)
        if clip is None or sum(each.op_type in WEIGHTED for each in _upstream([clip])) != 1:
            return 0.0
        source, top = clip.inputs[0], constant_input(clip, 2)
        if source is None or top is None or top <= 0:
            return 0.0
        return float(np.mean(np.abs(_Tap(self._model, [source]).read(samples)[0]) > 3 * top))

    def _by_size(self, spread: float, samples: Sequence[Arrays]) -> Finding:
        def found(verdict: Verdict, evidence: Evidence, figure: float = spread) -> Finding:
            return Finding(verdict, evidence, self._layer, figure)

        if not FAINT <= spread <= ABSURD:
            return found("too_large" if spread > 1 else "too_small", "first_layer")
        if spread > STRONG and self._pinned_share(samples) > PINNED:
            return found("too_large", "first_layer")
        if self._last is None or not (outputs := self._last.read(samples)):
            return found("plausible", "first_layer")
        loudest = max(map(_size, outputs))
        if spread > STRONG and not loudest <= LOUD:
            if _same_scores(outputs, self._last.read(samples, 1 / SLIP)):
                return found("indifferent", "outputs", loudest)
            return found("too_large", "outputs", loudest)
        if (share := _liveliness(outputs)) < DEAF and len(outputs[0]) > 1:
            for factor in (each for each in HUSHES if spread * each <= ABSURD):
                louder = self._last.read(samples, factor)
                if _liveliness(louder) > AWAKENING * share and max(map(_size, louder)) <= LOUD:
                    return found("too_small", "outputs", share)
        return found("plausible", "first_layer")


def _same_scores(outputs: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> bool:
    """Whether a classifier's scores differ by a common factor only, which changes no ranking."""
    one, other = outputs[0], others[0]
    if len(outputs) > 1 or one.ndim < 2 or one[0].size != one.shape[1]:
        return False
    return bool(np.mean(one * other) > SAME_ANSWERS * _size(one) * _size(other))
