"""The quantized network beside the user's float model, tensor by tensor."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from math import isnan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.analysis.inspection import Inspection, inspect
from engine.analysis.metrics import ErrorMeter
from engine.analysis.report import Error, LayerReport
from engine.graph.model import Model
from engine.graph.parallel import in_order, threads_for
from engine.graph.runtime import Arrays
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuLayer
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator

if TYPE_CHECKING:  # importing it settles the kernels' path
    from engine.analysis.sample_errors import Pairing, SampleErrors

Codes = Mapping[Tensor, np.ndarray]
# Gets one sample's float values, its codes, and each layer's codes alone. Codes that are not real
# values hold only during the call.
Observer = Callable[[Arrays, Codes, Codes], None]


class _Measured(NamedTuple):
    sums: list[list[list[float]]]
    reference: Arrays
    outputs: Arrays
    held: "SampleErrors | None"  # for an observer


def shown_tensor(layer: AnyLayer | CpuLayer) -> Tensor:
    return layer.outputs[0] if isinstance(layer, CpuLayer) else layer.output


class Comparison:
    """Gathers errors over samples. The reference is the model as imported, before any rewrite.

    Without a model it measures nothing, and still lists the layers and shows their tensors.
    """

    def __init__(
        self,
        model: Model | None,
        simulator: Simulator,
        threads: int = 1,
        chip: ChipSimulator | None = None,
    ) -> None:
        """With `chip`, the network's tensors come from chip mode."""
        self._trace = (chip or simulator).trace
        self.model, self._simulator, self._threads = model, simulator, threads
        self._layers = list(simulator.network.layers())
        shown = map(shown_tensor, self._layers)
        self._watched = list(dict.fromkeys([*shown, *simulator.network.outputs]))
        self._chip = chip
        self._accumulated: dict[Tensor, ErrorMeter] = defaultdict(ErrorMeter)
        self._alone: dict[Tensor, ErrorMeter] = defaultdict(ErrorMeter)

    def add(self, inputs: Mapping[str, np.ndarray]) -> tuple[Arrays, Arrays]:
        """Measure one sample, and return its float and its quantized outputs."""
        (outputs,) = self.add_each([inputs])
        return outputs

    def add_each(
        self, samples: Iterable[Mapping[str, np.ndarray]], observe: Observer | None = None
    ) -> Iterator[tuple[Arrays, Arrays]]:
        """As `add` for each in turn, and much faster: layers are recorded once, for all."""
        assert self.model is not None
        idle: list[SampleErrors] = []
        work = partial(self._measured, self._pairing, idle, observe is not None)
        threads = min(self._threads, threads_for(self.model, keeps_tensors=True))
        for found in in_order(work, map(self.model.checked, samples), threads):
            for meters, rows in zip((self._accumulated, self._alone), found.sums, strict=True):
                for tensor, sums in zip(self._watched, rows, strict=True):
                    if not isnan(sums[0]):
                        meters[tensor].gather(*sums)
            if observe and found.held:
                observe(found.held.reference, found.held.codes, found.held.alone)
                found.held.reference = {}
                idle.append(found.held)
            yield found.reference, found.outputs

    def inspect(self, index: int, inputs: Mapping[str, np.ndarray], rows: slice) -> Inspection:
        """One layer's output, cut to some rows of the batch if it has one."""
        tensor = shown_tensor(self._layers[index])
        codes = self._trace(inputs, self._threads)[tensor]
        reference = self._reference(inputs, tensor.name)
        if reference is not None and reference.shape != codes.shape:
            reference = None
        if codes.ndim and codes.shape[:1] == self._simulator.network.inputs[0].shape[:1]:
            codes, reference = codes[rows], None if reference is None else reference[rows]
        gains = self._simulator.network.gains.get(tensor.name)
        return replace(inspect(tensor, np.asarray(codes, order="C"), reference), gains=gains)

    def outputs(self) -> dict[str, Error]:
        errors = {t.name: self._accumulated[t].result() for t in self._simulator.network.outputs}
        return {name: error for name, error in errors.items() if error is not None}

    def layers(self) -> tuple[LayerReport, ...]:
        return tuple(self._layer_report(index, layer) for index, layer in enumerate(self._layers))

    def _layer_report(self, index: int, layer: AnyLayer | CpuLayer) -> LayerReport:
        tensor = shown_tensor(layer)
        return LayerReport(
            index,
            layer.name,
            layer.kind,
            layer.sources,
            "cpu" if isinstance(layer, CpuLayer) else "npu",
            layer.reason if isinstance(layer, CpuLayer) else None,
            tensor.name,
            tensor.shape,
            str(tensor.coding),
            self._accumulated[tensor].result(),
            self._alone[tensor].result(),
        )

    @cached_property
    def _pairing(self) -> "Pairing":
        from engine.analysis.sample_errors import Pairing

        assert self.model is not None
        return Pairing(self.model, self._simulator, self._watched)

    def _reference(self, inputs: Mapping[str, np.ndarray], name: str) -> np.ndarray | None:
        if self.model is None or name not in self._pairing.names:
            return None
        arriving = self._pairing.stream.run(self.model.checked(inputs))
        values = next(values for arrived, values in arriving if arrived == name)
        return self._simulator.network.as_held(name, values)

    def _measured(
        self, pairing: "Pairing", idle: "list[SampleErrors]", is_observed: bool, inputs: Arrays
    ) -> _Measured:
        from engine.analysis.sample_errors import SampleErrors

        try:
            errors = idle.pop()
        except IndexError:
            errors = SampleErrors(pairing, simulates=self._chip is None)
        names = [tensor.name for tensor in pairing.network.outputs]
        codes = self._chip.trace(inputs) if self._chip else None
        errors.run(inputs, pairing.names if is_observed else names, codes)
        reference = {name: errors.reference[name] for name in names}
        held = errors if is_observed else None
        found = _Measured(errors.sums.tolist(), reference, errors.outputs, held)
        if not is_observed:
            idle.append(errors)
        return found
