"""The TFLite importer. A quantized file becomes a float graph and the codings that it states."""

from collections.abc import Mapping
from pathlib import Path

from engine.graph.model import Model
from engine.graph.values import Shape
from engine.importers.channels_last.assembly import assemble
from engine.importers.channels_last.dilation import with_dilations
from engine.importers.tflite.operators import TFLITE, dilate
from engine.importers.tflite.reading import read_source
from engine.importers.tflite.variables import with_open_state


def load_tflite(path: Path, shapes: Mapping[str, Shape]) -> Model:
    source = with_open_state(read_source(path))
    source = with_dilations(source, "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND", dilate)
    return assemble(source, TFLITE, path, shapes)


def input_names(path: Path) -> list[str]:
    return list(with_open_state(read_source(path)).inputs)
