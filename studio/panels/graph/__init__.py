"""The layer graph."""
