"""Which of the user's own layers a node came from."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import onnx_ir as ir

_KEY = "npu_studio.sources"


@dataclass(frozen=True)
class SourceLayer:
    """A layer as the user's file states it."""

    name: str  # unique in its model
    type: str  # in the source format's words: "Convolution", "Conv"
    inputs: tuple[str, ...]  # names of the graph's values, without weights
    outputs: tuple[str, ...]
    attributes: Mapping[str, Any] = field(default_factory=dict)  # plain data, as written
    line: int | None = None


def sources_of(node: ir.Node) -> tuple[str, ...]:
    return tuple(json.loads(node.metadata_props.get(_KEY, "[]")))


def set_sources(node: ir.Node, names: Iterable[str]) -> None:
    node.metadata_props[_KEY] = json.dumps(list(dict.fromkeys(names)))


def inherit(heir: ir.Node, *ancestors: ir.Node) -> None:
    """Give a node the sources of those that it replaces, in the order given."""
    set_sources(heir, (name for node in ancestors for name in sources_of(node)))
