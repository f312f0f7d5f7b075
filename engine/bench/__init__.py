"""Sweeping models, targets and precisions into one table."""
