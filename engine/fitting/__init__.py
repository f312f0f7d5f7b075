"""Rewrites that make a model fit a target, and the checker that says where it does not.

A rewrite gives the same numbers in float. It is applied only if the target's rules have
something against a layer, and nothing against what the layer becomes.
"""

from collections.abc import Collection

from engine.fitting.fitter import Change, Fit, fit
from engine.fitting.inputs import with_raw_input
from engine.fitting.substitutions import substituted
from engine.graph.model import Model
from engine.rewrites import rewrite
from engine.targets.schema import Target

__all__ = ["Change", "Fit", "fit", "fitted", "with_raw_input"]


def fitted(
    model: Model, target: Target, apart: Collection[str] = (), substitutions: Collection[str] = ()
) -> Model:
    """An imported model, simplified and then fitted: what an exporter writes.

    The source layers in `apart` run on the CPU, and are left as they are.
    """
    simplified, _ = substituted(rewrite(model, apart), substitutions, apart)
    return fit(simplified, target, apart).model
