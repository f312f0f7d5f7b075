"""The layers that a prototxt runs at test time, with the leftovers of training taken out."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.importers.caffe.prototxt import Field, Scalar, read_prototxt
from engine.importers.caffe.schema import FieldReader

DATA_TYPES = {"Data", "ImageData", "HDF5Data", "WindowData", "AnnotatedData"}
DATA_TYPES |= {"MemoryData", "DummyData"}

_TRAINING_TYPES = {"Accuracy", "HDF5Output", "DetectionEvaluate"}
_V1_SPELLINGS = {
    **{name: name for name in ("BNLL", "LRN", "MVN")},
    "ABSVAL": "AbsVal",
    "ARGMAX": "ArgMax",
    "HDF5_DATA": "HDF5Data",
    "HDF5_OUTPUT": "HDF5Output",
    "RELU": "ReLU",
    "SOFTMAX_LOSS": "SoftmaxWithLoss",
    "TANH": "TanH",
}


@dataclass(frozen=True)
class Layer:
    name: str
    type: str  # in the modern spelling, for V1 layers too
    bottoms: tuple[str, ...]
    tops: tuple[str, ...]
    parameters: dict[str, Any]  # the `*_param` messages
    shared_names: tuple[str, ...]  # for each blob, its `param` name or ""
    path: Path
    line: int

    @property
    def operator(self) -> str:
        """The type, or for a Python layer the name of its class."""
        stated = self.parameters.get("python_param", {}).get("layer")
        return stated if self.type == "Python" and stated else self.type

    def error(self, message: str) -> InputError:
        return InputError(message, self.path, self.line, self.name)


def read_layers(path: Path, known_types: Container[str]) -> list[Layer]:
    """The test-time layers in file order, after an Input layer for each top-level `input`.

    A layer of a known type must have only known fields.
    """
    fields = read_prototxt(path)
    blocks = [field for field in fields if field.name in ("layer", "layers")]
    if not blocks:
        raise InputError("this is not a Caffe network: it has no 'layer' blocks", path)
    net = FieldReader(path).read(fields, "net")
    layers = list(_declared_inputs(net, [f.line for f in fields if f.name == "input"], path))
    for block in blocks:
        layer = _read_layer(block, path, known_types, net.get("state", {}))
        if layer is None:
            continue
        if layer.type == "SoftmaxWithLoss":
            tops = layer.tops[:1] or (layer.name,)
            layers.append(replace(layer, type="Softmax", bottoms=layer.bottoms[:1], tops=tops))
        elif layer.type not in _TRAINING_TYPES and not layer.type.endswith("Loss"):
            layers.append(layer)
    return layers


def _declared_inputs(net: Mapping[str, Any], lines: list[int], path: Path) -> Iterator[Layer]:
    names, dims = net.get("input", []), net.get("input_dim", [])
    shapes = net.get("input_shape", [])
    first_line = lines[0] if lines else None
    if dims:
        if shapes or len(dims) != 4 * len(names):
            problem = "each 'input' needs either four 'input_dim' lines or one 'input_shape'"
            raise InputError(problem, path, first_line)
        shapes = [{"dim": dims[start : start + 4]} for start in range(0, len(dims), 4)]
    if shapes and len(shapes) != len(names):
        problem = f"there are {len(names)} 'input' names, but {len(shapes)} 'input_shape' blocks"
        raise InputError(problem, path, first_line)
    for index, (name, line) in enumerate(zip(names, lines, strict=True)):
        parameters = {"input_param": {"shape": shapes[index : index + 1]}}
        yield Layer(name, "Input", (), (name,), parameters, (), path, line)


def _read_layer(
    block: Field, path: Path, known_types: Container[str], state: Mapping[str, Any]
) -> Layer | None:
    """The layer, or None if its rules leave it out at test time."""
    if isinstance(block.value, Scalar):
        raise InputError(f"'{block.name}' must be a block in braces", path, block.line)
    if block.name == "layers" and any(field.name == "layer" for field in block.value):
        problem = "this layer is in Caffe's first (V0) form: run upgrade_net_proto_text on the file"
        raise InputError(problem, path, block.line)
    scalars = {f.name: f.value for f in block.value if isinstance(f.value, Scalar)}
    name = scalars["name"].text if "name" in scalars else None
    if "type" not in scalars or not scalars["type"].text:
        raise InputError("the layer has no 'type'", path, block.line, name)
    kind = scalars["type"].text
    if not scalars["type"].quoted and kind.isupper():
        kind = _V1_SPELLINGS.get(kind) or kind.title().replace("_", "")
    data = FieldReader(path, name, strict=kind in known_types).read(block.value, "layer")
    if not _is_included(data, state):
        return None
    tops = tuple(data.get("top", ()))
    return Layer(
        name=name or (tops[0] if tops else kind),
        type=kind,
        bottoms=tuple(data.get("bottom", ())),
        tops=tops,
        parameters={key: value for key, value in data.items() if key.endswith("_param")},
        shared_names=tuple(param.get("name", "") for param in data.get("param", ())),
        path=path,
        line=block.line,
    )


def _is_included(layer: Mapping[str, Any], state: Mapping[str, Any]) -> bool:
    level, stages = state.get("level", 0), set(state.get("stage", ()))

    def holds(rule: Mapping[str, Any]) -> bool:
        return (
            rule.get("phase", "TEST") == "TEST"
            and rule.get("min_level", level) <= level <= rule.get("max_level", level)
            and stages.issuperset(rule.get("stage", ()))
            and stages.isdisjoint(rule.get("not_stage", ()))
        )

    included = any(map(holds, layer.get("include", [{}])))
    return included and not any(map(holds, layer.get("exclude", ())))
