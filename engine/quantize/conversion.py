"""The whole way from an imported model to a quantized network."""

from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from engine.events import DETAILS, LAYERS, STEPS, announce, counted, log, quietly
from engine.graph.model import Model
from engine.net.hardware import Hardware
from engine.net.network import CpuLayer, Network
from engine.quantize.bias import MeanCorrection
from engine.quantize.calibration import Samples
from engine.quantize.drafting import Draft, draft
from engine.quantize.histogram import Histogram
from engine.quantize.lowering import lower_network
from engine.quantize.ranges import (
    choose_spans,
    fixed_spans,
    is_rearranged,
    measured_tensors,
    placed_ranges,
)
from engine.quantize.recipe import Recipe
from engine.quantize.scale_table import table_spans
from engine.quantize.stated import report_changes
from engine.quantize.statistics import histograms_of
from engine.quantize.tuning.tuner import tune
from engine.targets.target import Target

_CPU_LAYERS_NAMED = 8  # at log level 0


def convert_model(
    model: Model,
    target: Target,
    samples: Samples,
    recipe: Recipe,
    hardware: Hardware | None = None,
    measured: dict[str, Histogram] | None = None,
) -> Network:
    """`hardware` stands in for the target's own.

    `measured` keeps histograms between conversions of one model, with the same samples and the
    same layers set to run on the CPU.
    """
    model.require_convertible()
    announce("Rewriting")
    hardware = hardware or target.hardware
    drafted = draft(model, target, recipe, hardware, reports=True)
    if (ranges := placed_ranges(model, drafted.demands)) != recipe.ranges:
        recipe = replace(recipe, ranges=ranges)
        with quietly():
            drafted = draft(model, target, recipe, hardware)
    simplified, plan, _, demands = drafted
    log.log(DETAILS, "Rewrites left %d of %d nodes", len(simplified.graph), len(model.graph))
    _log_placement(plan)

    if (tuned_on := _samples_to_tune(drafted, samples)) is not None:
        unstated = copy(model)
        unstated.stated = {}  # what the chip cannot keep of them only gets in the way
        redraft = partial(draft, unstated, target, hardware=hardware)
        network = tune(redraft, recipe, tuned_on, target, hardware)
    else:
        network = _quantized(model, drafted, samples, {} if measured is None else measured)
    report_changes(demands.stated, plan, network)
    for layer in network.layers():
        if not isinstance(layer, CpuLayer):
            output = layer.output
            log.log(LAYERS, "%s (%s): %s, %s", layer.name, layer.kind, output.shape, output.coding)
    return network


def _samples_to_tune(drafted: Draft, samples: Samples) -> Samples | None:
    _, _, arithmetic, demands = drafted
    if not demands.layers or not (demands.recipe.effort == "best" or demands.recipe.chooses_widths):
        return None
    if any(arithmetic.kept_coding(layer.output, demands) for layer in demands.layers):
        log.info("The model's own scales are kept, so nothing is tuned")
        return None
    if demands.recipe.scale_table is None:
        samples = iter(samples)
        if first := list(islice(samples, 1)):
            return chain(first, samples)
    if demands.recipe.scale_table or not measured_tensors(demands):
        log.warning("Effort best and precision auto need calibration samples, so nothing is tuned")
    return None


def _quantized(
    model: Model, drafted: Draft, samples: Samples, measured: dict[str, Histogram]
) -> Network:
    simplified, plan, arithmetic, demands = drafted
    tensors, recipe = measured_tensors(demands), demands.recipe
    if recipe.scale_table is not None:
        announce("Quantizing")
        listed = [name for name in tensors if not is_rearranged(name, demands)]
        spans = table_spans(recipe.scale_table, model, listed, demands)
        demands.spans = arithmetic.share(spans | fixed_spans(demands), demands)
        return lower_network(plan, arithmetic, demands)
    lacking = [name for name in tensors if name not in measured]
    if model.stated and lacking:
        unstated = counted(len(lacking), "tensor")
        log.info("Samples are needed for %s with no stated scale, such as %s", unstated, lacking[0])
    if lacking or not (measured or model.stated):
        measured |= histograms_of(model, simplified, lacking, samples)
    histograms = {name: measured[name] for name in tensors}
    announce("Quantizing")
    demands.spans = choose_spans(plan, histograms, arithmetic, demands)
    # Minimum and maximum alone is what the vendors' plain calibrations do.
    is_plain = recipe.calibrator == "minmax" or bool(model.stated)
    return lower_network(
        plan, arithmetic, demands, None if is_plain else MeanCorrection(histograms)
    )


def _log_placement(plan: Network) -> None:
    every = list(plan.layers())
    on_cpu = [layer for layer in every if isinstance(layer, CpuLayer)]
    log.info(
        "%s: %d layers on the NPU, %d on the CPU",
        plan.target,
        len(every) - len(on_cpu),
        len(on_cpu),
    )
    for position, layer in enumerate(on_cpu):
        level = STEPS if position < _CPU_LAYERS_NAMED else DETAILS
        log.log(level, "On the CPU: %s, because %s", layer.name, layer.reason)
