"""Subgraphs: composites, and branches and loops whose course the shapes decide."""

from engine.importers.channels_last.builder import Tensor
from engine.importers.channels_last.step import Step
from engine.importers.onnx.editing import Unsupported

MAX_TURNS = 1024


def _decided(condition: Tensor) -> bool:
    if condition.array is None:
        raise Unsupported("its condition depends on the data")
    return bool(condition.array.item())


def branch(step: Step) -> list[Tensor]:
    then, otherwise = step.option("then_subgraph_index"), step.option("else_subgraph_index")
    return step.call(then if _decided(step.x) else otherwise, step.inputs[1:])


def composite(step: Step) -> list[Tensor]:
    """Its name and attributes are hints for a delegate, and its subgraph is what it means."""
    for hint in ("name", "version", "composite_attributes", "composite_attributes_format"):
        step.option(hint)
    return step.call(step.option("decomposition_subgraph_index", None), step.inputs)


def loop(step: Step) -> list[Tensor]:
    condition, body = step.option("cond_subgraph_index"), step.option("body_subgraph_index")
    carried = step.inputs
    for _ in range(MAX_TURNS + 1):
        if not _decided(step.call(condition, carried)[0]):
            return carried
        carried = step.call(body, carried)
    raise Unsupported(f"it turns more than {MAX_TURNS} times, which is too many to unroll")
