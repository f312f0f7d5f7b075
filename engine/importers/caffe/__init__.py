"""Caffe networks: a prototxt and its caffemodel, lowered to standard ONNX operators."""

from engine.importers.caffe.importer import load_caffe

__all__ = ["load_caffe"]
