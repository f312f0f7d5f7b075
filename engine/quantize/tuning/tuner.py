"""Quantizing with effort "best", precision "auto", or both."""

from collections.abc import Callable

from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from engine.events import log
from engine.net.hardware import Hardware
from engine.net.network import Network
from engine.net.tuning import Point, Tuning
from engine.quantize.calibration import Samples
from engine.quantize.drafting import Draft
from engine.quantize.recipe import Recipe
from engine.quantize.tuning.evidence import Evidence
from engine.quantize.tuning.search import Search
from engine.quantize.tuning.widths import Widths
from engine.targets.target import Target


def tune(
    redraft: Callable[[Recipe], Draft],
    recipe: Recipe,
    samples: Samples,
    target: Target,
    hardware: Hardware,
) -> Network:
    # BLAS sums in another order on more threads, and one flipped code would change all after it.
    with threadpool_limits(1, "blas"):
        draft = redraft(recipe)
        evidence = Evidence(draft, samples, with_sums=recipe.effort == "best")
        search = Search(draft, evidence)
        if recipe.effort == "best":
            search.correct_bias()
            search.remove_constant_channels()
            search.equalize()
            search.add_headroom()
            if recipe.calibrator is None:
                search.pick_calibrators()
            search.fit_weights()
            if recipe.calibrator is None:
                search.tighten_ranges()
        elif draft.arithmetic.recipe.calibrator != "minmax":
            search.correct_bias()
        network, points = search.best.network, tuple[Point, ...]()
        if recipe.chooses_widths and 16 in target.precisions:
            widths = Widths(redraft, recipe, search.best, evidence, hardware, target.reads_marks)
            network, points = widths.choose()
        elif recipe.chooses_widths:
            log.info("%s has no 16-bit mode, so every layer stays in 8 bits", target.name)
    return replace(network, tuning=Tuning(len(evidence.held), tuple(search.trials), points))
