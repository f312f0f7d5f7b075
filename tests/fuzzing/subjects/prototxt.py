"""Caffe networks."""

import engine
from tests.caffe_files import input_layer, layer
from tests.fuzzing.mutators import mutate_tokens


def case(rng, folder):
    text = input_layer((1, 3, 8, 8)) + layer("ReLU", "relu")
    path = folder / "net.prototxt"
    path.write_text(mutate_tokens(rng, text), encoding="utf-8")
    engine.load(path)
