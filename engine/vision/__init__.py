"""Reading samples, and preparing them as a network's inputs."""

from engine.vision.lists import read_labels
from engine.vision.preprocess import resolve_preprocessing
from engine.vision.samples import Sample, Samples, open_samples
from engine.vision.sources import Item

__all__ = ["Item", "Sample", "Samples", "open_samples", "read_labels", "resolve_preprocessing"]
