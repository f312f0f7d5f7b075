"""Reading samples, preparing them as a network's inputs, and decoding its outputs."""

from engine.vision.decoding import answers_of, decode
from engine.vision.decoding.resolving import resolve_decoding
from engine.vision.lists import read_labels
from engine.vision.preprocess import resolve_preprocessing
from engine.vision.samples import Sample, Samples, open_samples
from engine.vision.sources import Item

__all__ = [
    "Item",
    "Sample",
    "Samples",
    "answers_of",
    "decode",
    "open_samples",
    "read_labels",
    "resolve_decoding",
    "resolve_preprocessing",
]
