"""What the diagnosis notes while the test samples are simulated anyway."""

from collections import defaultdict

import numpy as np

from engine.analysis.comparison import Codes
from engine.graph.runtime import Arrays
from engine.net import layers
from engine.net.coding import Real
from engine.net.layers import Tensor
from engine.net.network import Network, with_gain
from engine.quantize.channels import Channels
from engine.quantize.histogram import Span
from engine.quantize.tuning.judge import Judge

STUDIED = 4  # samples whose channels are measured, and on which a fix is tried
_KEPT_VALUES = 4096  # of each joined tensor, from each studied sample


class Witness:
    """Tensors go by name. Values are the float model's, with the gains of the network."""

    def __init__(self, network: Network, judge: Judge) -> None:
        self._network, self._judge = network, judge
        self.layers = [each for each in network.layers() if isinstance(each, layers.Layer)]
        self.coded = [e.output for e in self.layers if not isinstance(e.output.coding, Real)]
        weighted = [each for each in self.layers if isinstance(each, layers.Weighted)]
        self._read, self._weighted = {e.inputs[0] for e in weighted}, {e.output for e in weighted}
        joins = (each for each in self.layers if isinstance(each, layers.Concat))
        self._joined = {tensor.name for each in joins for tensor in each.inputs}

        self.expected: list[Arrays] = []  # the results in float, for each studied sample
        self.results: list[Arrays] = []
        self.channels: dict[str, Channels] = {}
        self.errors: dict[Tensor, Channels] = {}  # that a weighted layer's input has by itself
        self.values: dict[str, list[np.ndarray]] = defaultdict(list)
        # Over all samples.
        self.spans: dict[str, Span] = {}
        self.clipped: dict[Tensor, float] = defaultdict(float)  # the sum of squares past its limits
        self.count = 0

    def observe(self, reference: Arrays, codes: Codes, alone: Codes) -> None:
        self.count += 1
        known = [t for t in self.coded if t.name in reference and reference[t.name].size]
        with np.errstate(all="ignore"):
            for tensor in known:
                self._note_clipping(tensor, reference[tensor.name])
            if self.count <= STUDIED:
                self._study(known, reference, alone)
                self._note_results(reference, codes)

    def _note_clipping(self, tensor: Tensor, values: np.ndarray) -> None:
        span, (low, high) = Span.of(values), tensor.coding.limits
        if not np.isfinite(span).all():
            return
        self.spans[tensor.name] = span.union(self.spans.get(tensor.name, span))
        if span.low < low or span.high > high:
            beyond = values[(values < low) | (values > high)].astype(np.float64)
            self.clipped[tensor] += float(((beyond - beyond.clip(low, high)) ** 2).sum())

    def _study(self, tensors: list[Tensor], reference: Arrays, alone: Codes) -> None:
        for name in {tensor.name for tensor in tensors}:
            values = reference[name]
            self.channels[name] = _joined(self.channels.get(name), values)
            if name in self._joined:
                self.values[name].append(values.flat[:: values.size // _KEPT_VALUES | 1])
        for tensor in self._read.intersection(tensors, alone):
            # An activation passes on its input's rounding. The error of weights is told apart.
            exact, coding = reference[tensor.name], tensor.coding
            codes = coding.encode(exact) if tensor in self._weighted else alone[tensor]
            self.errors[tensor] = _joined(self.errors.get(tensor), coding.decode(codes) - exact)

    def _note_results(self, reference: Arrays, codes: Codes) -> None:
        gains = self._network.gains
        self.results.append(self._judge.results(codes, self._network))
        self.expected.append(
            {
                name: with_gain(values, 1 / gains[name]) if name in gains else values
                for name in self._judge.tensors
                if (values := reference.get(name)) is not None
            }
        )


def _joined(earlier: Channels | None, values: np.ndarray) -> Channels:
    channels = Channels.of(values)
    return earlier.joined(channels) if earlier else channels
