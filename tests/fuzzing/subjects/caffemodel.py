"""Caffe networks whose weights file is damaged."""

from engine.importers.caffe.caffemodel import NetParameter
from tests.fuzzing.model_mutators import mutate_message
from tests.fuzzing.mutators import mutate_bytes
from tests.fuzzing.subjects._caffe import whole_network
from tests.fuzzing.subjects._models import use

_WITHOUT_BLOBS = 64  # bytes


def case(rng, folder):
    weights = b""
    while len(weights) < _WITHOUT_BLOBS:
        text, weights = whole_network(rng, folder)
    if rng.random() < 0.4:
        weights = mutate_bytes(rng, weights)
    else:
        weights = mutate_message(rng, NetParameter.FromString(weights)).SerializeToString()
    prototxt, caffemodel = folder / "net.prototxt", folder / "net.caffemodel"
    prototxt.write_bytes(text.encode())
    caffemodel.write_bytes(weights)
    use(rng, prototxt, caffemodel)
