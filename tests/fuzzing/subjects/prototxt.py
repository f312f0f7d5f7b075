"""Caffe networks whose text is damaged, with their weights or without."""

from tests.fuzzing.mutators import mutate_bytes, mutate_numbers, mutate_tokens
from tests.fuzzing.subjects._caffe import whole_network
from tests.fuzzing.subjects._models import use


def case(rng, folder):
    text, weights = whole_network(rng, folder)
    prototxt, caffemodel = folder / "net.prototxt", folder / "net.caffemodel"
    if rng.random() < 0.1:
        prototxt.write_bytes(mutate_bytes(rng, text.encode()))
    else:
        prototxt.write_bytes(rng.choice((mutate_numbers, mutate_tokens))(rng, text).encode())
    caffemodel.write_bytes(weights)
    use(rng, prototxt, caffemodel if rng.random() < 0.75 else None)
