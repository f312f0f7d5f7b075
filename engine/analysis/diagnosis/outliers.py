"""A few loud channels set a tensor's step, and the next layer amplifies the faint ones."""

from collections.abc import Sequence

import numpy as np

from engine.analysis.diagnosis.case import Case, others, sources
from engine.analysis.diagnosis.finding import Finding, Fix, Gain
from engine.analysis.diagnosis.noise import Weighed, varying
from engine.net import layers
from engine.net.layers import AnyLayer
from engine.net.network import CpuLayer
from engine.quantize.tuning.judge import decibels

NOISY = 10**-2.0  # of a reader's channels, through its input alone
UNEVEN = 6.0  # the loudest channel's range over that of a faint one: see `_spread`
FAINT_QUANTILE = 0.1
FEW_CODES = 8


def outlier_channels(case: Case) -> Finding | None:
    noisy = sorted((e for e in case.untreated if e.from_input > NOISY), key=lambda e: -e.from_input)
    chains = [(each, _chain(case, each.layer.inputs[0].name)) for each in noisy]
    chains = [(e, chain) for e, chain in chains if any(_spread(case, x) >= UNEVEN for x in chain)]
    if not chains:
        return None
    names = tuple(dict.fromkeys(chain[0].sources[0] for _, chain in chains))
    (reader, chain), readers = chains[0], [each.layer for each, _ in chains]
    spread = max(_spread(case, layer) for layer in chain)
    before = decibels(reader.from_input)
    suspect = Finding(
        "outlier_channels",
        names,
        f"A few loud channels of '{names[0]}' leave too few codes for its faint ones, "
        f"which '{reader.name}' depends on.",
        _evidence(case, reader, chain) + others(names),
        Gain(
            "estimated",
            f"SQNR of the channels of '{reader.name}'",
            "dB",
            before,
            before + 20 * float(np.log10(min(spread, 256))),
        ),
    )
    writers = [layer for _, chain in chains for layer in chain]
    return case.confirmed(suspect, [_fix(case, writers, readers)])


def _chain(case: Case, tensor: str) -> list[AnyLayer]:
    """The layer that computes a tensor's channels, then any activations that it passes."""
    writer = case.writer(tensor)
    if writer is None:
        return _chain_before_cpu(case, tensor)
    is_table = isinstance(writer, layers.Function) and writer.pointwise
    if is_table or isinstance(writer, layers.Recode):
        return [*_chain(case, writer.inputs[0].name), writer]
    if isinstance(writer, layers.Elementwise) and len(writer.inputs) == 2:
        # An activation that stayed in parts, such as x * sigmoid(x).
        for own, gate in (writer.inputs, writer.inputs[::-1]):
            gating = _chain(case, gate.name) if writer.operation == "multiply" else []
            if any(layer.output.name == own.name for layer in gating):
                return [*gating, writer]
    return [writer]


def _chain_before_cpu(case: Case, tensor: str) -> list[AnyLayer]:
    """An activation that the chip lacks runs on the CPU, between two roundings."""
    for layer in case.draft.plan.layers():
        if isinstance(layer, CpuLayer) and layer.inputs and layer.outputs[0].name == tensor:
            is_pointwise = layer.inputs[0].shape == layer.outputs[0].shape
            return _chain(case, layer.inputs[0].name) if is_pointwise else []
    return []


def _ranges(case: Case, layer: AnyLayer) -> np.ndarray:
    channels = case.witness.channels.get(layer.output.name)
    return channels.magnitude[varying(channels)] if channels else np.zeros(0)


def _spread(case: Case, layer: AnyLayer) -> float:
    ranges = _ranges(case, layer)
    if not ranges.size:
        return 1.0
    return float(ranges.max() / np.quantile(ranges, FAINT_QUANTILE, method="lower"))


def _evidence(case: Case, reader: Weighed, chain: list[AnyLayer]) -> str:
    ranges = _ranges(case, max(chain, key=lambda layer: _spread(case, layer)))
    source, coding = reader.source, reader.layer.inputs[0].coding
    low, high = (coding.encode(end).astype(np.int64) for end in (source.low, source.high))
    starved = int((varying(source) & (abs(high - low) < FEW_CODES)).sum())
    codes = f" {starved} of {len(low)} get fewer than {FEW_CODES} codes." if starved else ""
    return (
        f"The channels' ranges run from {ranges.min():.3g} to {ranges.max():.3g}, under one scale."
        f"{codes} This rounding alone leaves the channels of '{reader.name}' an SQNR of "
        f"{decibels(reader.from_input):.1f} dB."
    )


def _fix(case: Case, writers: Sequence[AnyLayer], readers: Sequence[AnyLayer]) -> Fix:
    """The weights on both sides are as uneven as the channels between them."""
    if not case.has_16_bits:
        on_cpu = sources([*writers, *readers])
        return Fix("Run these layers and their readers on the CPU.", {"cpu_layers": on_cpu})
    weighted = [each for each in (*writers, *readers) if isinstance(each, layers.Weighted)]
    from_cpu = [each for each in readers if case.writer(each.inputs[0].name) is None]
    widened = {"wide_outputs": writers, "wide_inputs": from_cpu, "wide_weights": weighted}
    return Fix(
        "Keep these tensors, and the weights around them, in 16 bits.",
        {
            key: tuple(dict.fromkeys(layer.sources[0] for layer in found))
            for key, found in widened.items()
            if found
        },
    )
