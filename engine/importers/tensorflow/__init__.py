"""The importer of frozen TensorFlow graphs, binary or text."""

from collections.abc import Mapping
from pathlib import Path

from engine.graph.model import Model
from engine.graph.values import Shape
from engine.importers.channels_last.assembly import assemble
from engine.importers.channels_last.dilation import with_dilations
from engine.importers.tensorflow.operators import TENSORFLOW, dilate
from engine.importers.tensorflow.reading import read_source


def load_tensorflow(path: Path, shapes: Mapping[str, Shape]) -> Model:
    source = with_dilations(read_source(path), "SpaceToBatchND", "BatchToSpaceND", dilate)
    return assemble(source, TENSORFLOW, path, shapes)


def input_names(path: Path) -> list[str]:
    return list(read_source(path).inputs)
