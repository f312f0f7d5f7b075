"""The outline of a plug-in for the layers of a model that nothing can run."""

import keyword
import re
import reprlib
import textwrap
from collections.abc import Sequence
from pathlib import Path

import onnx_ir as ir

from engine.config.job import Job
from engine.errors import InputError
from engine.files import read_text
from engine.graph.ancestry import sources_of
from engine.graph.custom import UNKNOWN_DOMAIN, attributes_of
from engine.graph.model import Model
from engine.graph.values import has_static_shape, is_constant, shape_of
from engine.pipeline.loading import load_model

_IMPORTS = ("import numpy as np", "from engine import CustomLayer")
_HEAD = "\n\n".join(['"""Custom layers. Complete `run`, and check `shapes`."""', *_IMPORTS]) + "\n"
_CLASS = """

class {name}(CustomLayer):
    type = {type!r}

{facts}

    def shapes(self, inputs: list[np.ndarray]) -> list[tuple[int, ...]]:
        return {shapes}

    def run(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        {operands} = inputs{attributes}
        raise NotImplementedError("return a list of {outputs}")
"""
_LAYERS_DESCRIBED = 3
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 60


def stub_for(job: Job) -> str:
    """The text of the job's plug-in, if it has one, with a class for each type that it lacks.

    None of its code runs.
    """
    has_weights = job.weights is not None and job.weights.is_file()
    weighted = job if has_weights else job.model_copy(update={"weights": None})
    classes = _classes_for(load_model(weighted, run_plugin=False))
    if job.plugins is None:
        return _HEAD + classes
    own = read_text(job.plugins).rstrip() + "\n"
    lacking = [line for line in _IMPORTS if line not in own.splitlines()]
    return own + "".join(f"\n{line}\n" for line in lacking) + classes


def _classes_for(model: Model) -> str:
    by_type: dict[str, list[ir.Node]] = {}
    for node in model.graph:
        if node.domain == UNKNOWN_DOMAIN:
            by_type.setdefault(node.op_type, []).append(node)
    if not by_type:
        raise InputError("every layer of this model is known, so it needs no plug-in", model.path)
    taken = {"np", "CustomLayer"}
    return "".join(_class_for(nodes, taken) for nodes in by_type.values())


def unused_stub_path(folder: Path) -> Path:
    path, number = folder / "custom_layers.py", 1
    while path.exists():
        number += 1
        path = folder / f"custom_layers_{number}.py"
    return path


def _class_for(nodes: Sequence[ir.Node], taken: set[str]) -> str:
    first, local = nodes[0], {"np", "self", "inputs"}
    operands = [_identifier("weight" if is_constant(v) else "x", local) for v in first.inputs]
    if any(len(node.inputs) != len(operands) for node in nodes):
        operands = [*operands[: min(len(node.inputs) for node in nodes)], "*others"]
    names = dict.fromkeys(name for node in nodes for name in attributes_of(node))
    count = len(first.outputs)
    return _CLASS.format(
        name=_identifier(first.op_type, taken),
        type=first.op_type,
        facts="\n".join(_facts(nodes)),
        shapes=_shapes(nodes),
        operands=", ".join(operands) if len(operands) > 1 else f"[{''.join(operands)}]",
        attributes="".join(
            f"\n        {_identifier(name, local)} = self.attributes.get({name!r})"
            for name in names
        ),
        outputs="one array" if count == 1 else f"{count} arrays",
    )


def _identifier(text: str, taken: set[str]) -> str:
    stem = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")
    stem = stem if stem.isidentifier() and not keyword.iskeyword(stem) else f"_{stem}"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}{number}"
    taken.add(name)
    return name


def _facts(nodes: Sequence[ir.Node]) -> list[str]:
    """Comments. Names pass through `repr`, so that none can end its comment and become code."""
    sentences = []
    for node in nodes[:_LAYERS_DESCRIBED]:
        inputs = ", ".join(map(_described, node.inputs)) or "nothing"
        stated = [f"{key!r} = {_SHORT.repr(value)}" for key, value in attributes_of(node).items()]
        has = f", and has {', '.join(stated)}" if stated else ""
        sentences.append(f"Layer {sources_of(node)[0]!r} reads {inputs}{has}.")
    if more := len(nodes[_LAYERS_DESCRIBED:]):
        sentences.append(f"Layers of this type that are not listed: {more}.")
    return [f"    # {line}" for sentence in sentences for line in textwrap.wrap(sentence, 94)]


def _described(value: ir.Value | None) -> str:
    if value is None:
        return "None"
    shape = str(shape_of(value)) if has_static_shape(value) else "an array of unknown shape"
    return f"weights {shape}" if is_constant(value) else shape


def _shapes(nodes: Sequence[ir.Node]) -> str:
    """An expression: the file's own shapes, if it states them."""
    first = nodes[0]
    like_input = ["inputs[0].shape" if first.inputs else "(1,)"] * len(first.outputs)
    if not all(has_static_shape(value) for node in nodes for value in node.outputs):
        return f"[{', '.join(like_input)}]  # a guess: the file does not state them"
    if all(
        n.inputs and n.inputs[0] and v.shape == n.inputs[0].shape for n in nodes for v in n.outputs
    ):
        return f"[{', '.join(like_input)}]"
    stated = {sources_of(node)[0]: [shape_of(value) for value in node.outputs] for node in nodes}
    return repr(*stated.values()) if len(stated) == 1 else f"{stated!r}[self.name]"
