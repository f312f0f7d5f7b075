"""Winning accuracy back: the steps of effort "best", and the choice of 16-bit layers."""
