"""Caffe networks: a prototxt and its caffemodel, lowered to standard ONNX operators."""

from engine.importers.caffe.importer import UNSHAPED_DOMAIN, load_caffe

__all__ = ["UNSHAPED_DOMAIN", "load_caffe"]
