"""Substitutions that change the network's function, and would pay on this target."""

import math
from collections.abc import Iterator

from engine.analysis.diagnosis.case import HEALTHY_DB, Case
from engine.analysis.diagnosis.finding import Finding, Fix
from engine.fitting.offers import offers


def substitutions(case: Case) -> Iterator[Finding]:
    recipe = case.draft.demands.recipe
    sqnr = case.sqnr if recipe.effort == "best" and case.sqnr < HEALTHY_DB else None
    found = offers(case.model, case.target, case.studied, recipe.on_cpu, recipe.substitutions, sqnr)
    for offer in found:
        cost = f"the outputs keep an SQNR of {offer.sqnr_db:.1f} dB"
        cost = "the outputs do not change" if math.isinf(offer.sqnr_db) else cost
        yield Finding(
            "substitution",
            offer.layers,
            f"{offer.words}, if you choose so. {offer.benefit}",
            f"It changes what the network computes. In float, on the test samples, {cost}.",
            fix=Fix(offer.words, {"substitutions": (offer.name,)}, changes_function=True),
        )
