"""The whole way from an imported model to a quantized network."""

from engine.events import DETAILS, LAYERS, STEPS, announce, log
from engine.graph.model import Model
from engine.net.network import CpuLayer, Network
from engine.quantize.arithmetics import arithmetic_for
from engine.quantize.calibration import Samples, measure
from engine.quantize.demands import Demands
from engine.quantize.lowering import lower_network
from engine.quantize.planning import plan_network
from engine.quantize.ranges import choose_spans, measured_tensors
from engine.quantize.recipe import Recipe
from engine.quantize.scale_table import table_spans
from engine.rewrites import rewrite
from engine.targets.marks import CPU, marked_layers, with_reported_outputs
from engine.targets.partition import partition
from engine.targets.target import Target

_CPU_LAYERS_NAMED = 8  # at log level 0


def convert_model(model: Model, target: Target, samples: Samples, recipe: Recipe) -> Network:
    model.require_runnable()
    arithmetic = arithmetic_for(target, recipe)
    recipe, on_cpu = arithmetic.recipe, recipe.on_cpu
    if target.reads_marks:
        model, on_cpu = with_reported_outputs(model), on_cpu | marked_layers(model, CPU)
    announce("Rewriting")
    if any(node.op_type == "QuantizeLinear" for node in model.graph):
        log.warning("This model is already quantized. Its ranges are kept, and its scales are not.")
    simplified = rewrite(model, apart=on_cpu)
    log.log(DETAILS, "Rewrites left %d of %d nodes", len(simplified.graph), len(model.graph))
    parts = partition(simplified, target, on_cpu)
    plan = plan_network(simplified, parts, target.name, arithmetic.fuses)
    _log_placement(plan)

    demands = Demands(plan, recipe, arithmetic.tied)
    tensors = measured_tensors(demands)
    if recipe.scale_table is None:
        histograms = measure(simplified, tensors, samples)
        announce("Quantizing")
        demands.spans = choose_spans(plan, histograms, arithmetic, demands)
    else:
        announce("Quantizing")
        spans = table_spans(recipe.scale_table, model, tensors, demands)
        demands.spans = arithmetic.share(spans, demands)
    network = lower_network(plan, arithmetic, demands)
    for layer in network.layers():
        if not isinstance(layer, CpuLayer):
            output = layer.output
            log.log(LAYERS, "%s (%s): %s, %s", layer.name, layer.kind, output.shape, output.coding)
    return network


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
