"""Rewrites that make a model fit a target. Each gives the same numbers in float.

One is applied only if the target's rules have something against a layer, and nothing against
what it becomes.
"""

from engine.fitting.fitter import Change, Fit, fit, fitted
from engine.fitting.inputs import with_raw_input

__all__ = ["Change", "Fit", "fit", "fitted", "with_raw_input"]
