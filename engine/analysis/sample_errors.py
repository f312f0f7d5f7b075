"""One sample through the float model and twice through the network, with each tensor's errors.

The three runs advance layer by layer, so a float tensor is used while it is in the CPU's cache.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from math import prod

import msgspec
import numpy as np

from engine.analysis.metrics import sums_of_codes
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.graph.streaming import FloatStream
from engine.graph.values import is_static_float, name_of, shape_of
from engine.net.coding import Coding, Real
from engine.net.finish import FloatFinish
from engine.net.layers import Recode, Tensor
from engine.simulate import kernels
from engine.simulate.functional import Simulator, fed, real_outputs
from engine.simulate.kernels.copying import copy
from engine.simulate.kernels.measuring import error_sums, in_channels_last
from engine.simulate.kernels.memory import has_image
from engine.simulate.kernels.replay import Recording, Slot
from engine.simulate.kernels.tables import NoKernel
from engine.simulate.kernels.tape import Action
from engine.simulate.steps import Part, Step, npu_part

Codes = Mapping[Tensor, np.ndarray]


class Pairing:
    """What a model and a network have in common, for all samples and threads."""

    def __init__(self, model: Model, simulator: Simulator, watched: list[Tensor]) -> None:
        self.network, self.parts = simulator.network, simulator.traced_parts
        made = {value.name: value for node in model.graph for value in node.outputs}
        names = {tensor.name for part in self.parts for tensor in part.step.outputs}
        ends = *model.graph.inputs, *model.graph.outputs
        values = [*ends, *(made[name] for name in names & made.keys())]
        self.names = set(map(name_of, values))
        self.stream = FloatStream(model, self.names)
        self.places = {tensor: place for place, tensor in enumerate(watched)}
        self._shapes = {name_of(v): shape_of(v) for v in values if is_static_float(v)}
        self.largest = max(map(prod, self._shapes.values()), default=0)
        # By name, each coding in which layers read a float tensor, and what makes those codes.
        self.encoders = defaultdict[str, dict[Tensor, Part]](dict)
        for tensor in dict.fromkeys(t for part in self.parts for t in part.step.inputs):
            if tensor.name in self.names:
                self.encoders[tensor.name][tensor] = self._encoder(tensor)

    def is_image(self, tensor: Tensor) -> bool:
        """Whether its float values can lie in memory as the kernels' tensors do."""
        return self._shapes.get(tensor.name) == tensor.shape and has_image(tensor.shape)

    def _encoder(self, tensor: Tensor) -> Part:
        """The kernel that quantizes a network's inputs is many times faster than NumPy."""
        real = msgspec.structs.replace(tensor, coding=Real())
        if isinstance(tensor.coding, Real) or not self.is_image(tensor):
            return Part(Step((real,), (tensor,), lambda a, _: [tensor.coding.encode(a[0])], False))
        layer = Recode(
            name=tensor.name,
            kind="quantize",
            sources=(),
            inputs=(real,),
            output=tensor,
            finish=FloatFinish(),
        )
        return npu_part(layer, kernels.prepare(layer))


class SampleErrors:
    """For one sample at a time. What it shows holds until the next.

    `sums` has, for the accumulated error and then for the error alone, a row for each watched
    tensor as `ErrorMeter.gather` takes it. The row of one that could not be compared is NaN.
    """

    _arriving: Iterator[tuple[str, np.ndarray]]
    _awaited: Counter[str]  # the uses that are still to come

    def __init__(self, pairing: Pairing, simulates: bool) -> None:
        """Unless it simulates, `run` is given the network's codes."""
        self.sums = np.full((2, len(pairing.places), 4), np.nan)
        self.reference: Arrays = {}
        self._pairing, self._recording = pairing, Recording()
        self._staging, self._scratch = np.empty((2, pairing.largest), np.float32)
        self._codes = {tensor: Slot() for tensor in pairing.network.inputs}
        self._alone: dict[Tensor, Slot] = {}
        self._encoded: dict[Tensor, Slot] = {}
        self._uses = Counter[str]()  # of each float tensor, in a run
        self._record(simulates)
        self._steps = self._recording.finish()

    def run(self, inputs: Arrays, kept: Collection[str], codes: Codes | None = None) -> None:
        """`reference` gets the float tensors that are named in `kept`."""
        given = fed(self._pairing.network, inputs) if codes is None else codes
        for tensor, slot in self._codes.items():
            if not slot.is_fixed:
                slot.array = given.get(tensor)
        self._arriving = self._pairing.stream.run(inputs)
        self._awaited = self._uses + Counter(kept)
        self.reference = {}
        for step in self._steps:
            step()
        for name in kept:
            self._await(name)

    @property
    def outputs(self) -> Arrays:
        network = self._pairing.network
        return real_outputs(network, {t: self._codes[t].array for t in network.outputs})

    @property
    def codes(self) -> Codes:
        return _shown(self._codes)

    @property
    def alone(self) -> Codes:
        """Every layer's output when it is fed the float model's own values, encoded."""
        return _shown(self._alone)

    def _record(self, simulates: bool) -> None:
        parts, names, add = self._pairing.parts, self._pairing.names, self._recording.add
        last_writers = {tensor: part for part in parts for tensor in part.step.outputs}
        for part in parts:
            inputs, outputs = part.step.inputs, part.step.outputs
            for tensor in inputs:
                if tensor.name in names and tensor not in self._encoded:
                    self._add_float(tensor, None)
            if simulates:
                results = add(part, [self._codes[tensor] for tensor in inputs])
            else:
                results = [Slot() for _ in outputs]
            self._codes.update(zip(outputs, results, strict=True))
            operands = [self._encoded.get(tensor) or self._alone[tensor] for tensor in inputs]
            self._alone.update(zip(outputs, add(part, operands), strict=True))
            for tensor in outputs:
                if tensor.name in names and last_writers[tensor] is part:
                    self._add_float(tensor, self._pairing.places.get(tensor))

    def _add_float(self, tensor: Tensor, place: int | None) -> None:
        """Fetch its float values, encode them for their readers, and measure if it has a place."""
        pairing, recording = self._pairing, self._recording
        encoders = {
            t: e for t, e in pairing.encoders.get(tensor.name, {}).items() if t not in self._encoded
        }
        as_given, laid_out = Slot(), Slot(is_fixed=True)
        is_image = pairing.is_image(tensor)
        is_held = not is_image or not all(encoder.kernel for encoder in encoders.values())
        # A plain copy to a fixed place, and then the kernels' transposition, beat NumPy's.
        staged = self._staging[: prod(tensor.shape)].reshape(tensor.shape) if is_image else None
        self._uses[tensor.name] += 1
        fetch = partial(self._fetch, tensor.name, staged, as_given if is_held else None)
        recording.actions.append(fetch)
        if staged is not None:
            laid_out.array = in_channels_last(self._scratch, tensor.shape)
            recording.actions.append([copy(laid_out.array, staged)])
        for coded, encoder in encoders.items():
            source = laid_out if is_image and encoder.kernel else as_given
            (self._encoded[coded],) = recording.add(encoder, [source])
        if place is not None:
            for sums, side in zip(self.sums[:, place], (self._codes, self._alone), strict=True):
                exact = laid_out if is_image else as_given
                recording.actions.append(_measuring(exact, side[tensor], tensor.coding, sums))

    def _fetch(self, name: str, staged: np.ndarray | None, as_given: Slot | None) -> None:
        values = self._await(name)
        if staged is not None:
            staged[...] = values
        if as_given:
            as_given.array = values
        self._awaited[name] -= 1
        if not self._awaited[name]:
            del self.reference[name]

    def _await(self, name: str) -> np.ndarray:
        while name not in self.reference:
            arrived, values = next(self._arriving)
            if self._awaited[arrived]:
                self.reference[arrived] = self._pairing.network.as_held(arrived, values)
        return self.reference[name]


def _measuring(exact: Slot, codes: Slot, coding: Coding, sums: np.ndarray) -> Action:
    if exact.is_fixed and codes.is_fixed:
        with suppress(NoKernel):
            return [[error_sums(exact.array, codes.array, coding, sums)]]

    def measure() -> None:
        is_known = codes.array is not None and codes.array.shape == exact.array.shape
        sums[:] = sums_of_codes(exact.array, codes.array, coding) if is_known else np.nan

    return measure


def _shown(slots: Mapping[Tensor, Slot]) -> Codes:
    """Real values are copied, since decoding them makes no array that a caller could keep."""
    return {
        tensor: np.array(slot.array, order="C") if isinstance(tensor.coding, Real) else slot.array
        for tensor, slot in slots.items()
        if slot.array is not None
    }
