"""The log. Every line is kept, so the level can be changed after a run."""

from studio.panels.log.panel import LogPanel

__all__ = ["LogPanel"]
