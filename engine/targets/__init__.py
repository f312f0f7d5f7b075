"""Chips as data, and which layers each of them takes."""
