"""Rewrites that make a model fit a target, and the checker that says where it does not.

A rewrite gives the same numbers in float. It is applied only if the target's rules have
something against a layer, and nothing against what the layer becomes.
"""

from engine.fitting.fitter import Change, Fit, fit
from engine.fitting.inputs import with_raw_input

__all__ = ["Change", "Fit", "fit", "with_raw_input"]
