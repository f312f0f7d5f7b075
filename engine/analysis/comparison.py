"""The quantized network beside the user's float model, tensor by tensor."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np

from engine.analysis.inspection import Inspection, inspect
from engine.analysis.metrics import ErrorMeter, channels_last
from engine.analysis.report import Error, LayerReport
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.net.coding import Real
from engine.net.finish import FloatFinish
from engine.net.layers import AnyLayer, Recode, Tensor
from engine.net.network import CpuLayer
from engine.simulate import kernels
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator

Codes = Mapping[Tensor, np.ndarray]
# Gets one sample's float values, its codes, and each layer's codes alone.
Observer = Callable[[Arrays, Codes, Codes], None]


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
        self._watched = {shown_tensor(layer) for layer in self._layers}
        self._watched.update(simulator.network.outputs)
        computed = {value.name for node in (model.graph if model else ()) for value in node.outputs}
        names = {t.name for step in simulator.traced_steps for t in step.outputs} & computed
        self._session = model.session(sorted(names)) if model else None
        self._accumulated: dict[Tensor, ErrorMeter] = defaultdict(ErrorMeter)
        self._encoders: dict[Tensor, kernels.Kernel] = {}
        self._alone: dict[Tensor, ErrorMeter] = defaultdict(ErrorMeter)

    def add(
        self, inputs: Mapping[str, np.ndarray], observe: Observer | None = None
    ) -> tuple[Arrays, Arrays]:
        """Measure one sample, and return its float and its quantized outputs."""
        reference = self._reference(inputs)
        codes = self._trace(inputs, self._threads)
        laid_out = {name: channels_last(values) for name, values in reference.items()}
        self._measure(self._accumulated, codes, laid_out)
        alone = self._each_alone(laid_out)
        self._measure(self._alone, alone, laid_out)
        if observe:
            observe(reference, codes, alone)
        outputs = self._simulator.network.outputs
        return {t.name: reference[t.name] for t in outputs}, {t.name: codes[t] for t in outputs}

    def inspect(self, index: int, inputs: Mapping[str, np.ndarray], rows: slice) -> Inspection:
        """One layer's output, cut to some rows of the batch if it has one."""
        tensor = shown_tensor(self._layers[index])
        codes = self._trace(inputs, self._threads)[tensor]
        reference = self._reference(inputs).get(tensor.name)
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

    def _reference(self, inputs: Mapping[str, np.ndarray]) -> Arrays:
        if self.model is None or self._session is None:
            return {}
        arrays = self.model.checked(inputs)
        as_held = self._simulator.network.as_held
        return arrays | {n: as_held(n, values) for n, values in self._session.run(arrays).items()}

    def _each_alone(self, reference: Arrays) -> dict[Tensor, np.ndarray]:
        """Every layer's output when it is fed the float model's own values, encoded."""
        results: dict[Tensor, np.ndarray] = {}
        encoded = cache(lambda tensor: self._encoded(tensor, reference[tensor.name]))
        for step in self._simulator.traced_steps:
            codes = [encoded(t) if t.name in reference else results[t] for t in step.inputs]
            results.update(zip(step.outputs, step.compute(codes, self._threads), strict=True))
        return results

    def _encoded(self, tensor: Tensor, values: np.ndarray) -> np.ndarray:
        """By the kernel that quantizes a network's inputs, many times faster than NumPy."""
        is_usual = values.dtype == np.float32 and values.shape == tensor.shape
        if isinstance(tensor.coding, Real) or not is_usual:
            return tensor.coding.encode(values)
        if tensor not in self._encoders:
            real = msgspec.structs.replace(tensor, coding=Real())
            self._encoders[tensor] = kernels.prepare(
                Recode(
                    name=tensor.name,
                    kind="quantize",
                    sources=(),
                    inputs=(real,),
                    output=tensor,
                    finish=FloatFinish(),
                )
            )
        return self._encoders[tensor]([values], self._threads)

    def _measure(
        self, meters: dict[Tensor, ErrorMeter], codes: dict[Tensor, np.ndarray], reference: Arrays
    ) -> None:
        for tensor in self._watched:
            if tensor in codes and tensor.name in reference:
                meters[tensor].add_codes(reference[tensor.name], codes[tensor], tensor.coding)
