"""Simplifying the float graph before it is partitioned.

A value keeps its name only as long as it holds the same numbers, so a quantized tensor can be
compared with the tensor of that name in the user's own model.
"""

from collections.abc import Collection

from engine.events import EVERYTHING, log
from engine.graph.ancestry import sources_of
from engine.graph.editing import drop_unused
from engine.graph.model import Model
from engine.rewrites import canonical, folding, padding, transposes
from engine.rewrites.editor import Editor
from engine.rewrites.twins import merge_twins

RULES = (
    canonical.drop_identity,
    canonical.settle_choice,
    canonical.quantize_pair_to_clip,
    canonical.chain_operands,
    canonical.matmul_to_gemm,
    canonical.normalize_gemm,
    transposes.merge_transposes,
    transposes.sink_transposes,
    transposes.raise_transpose,
    transposes.fold_transpose_into_dense,
    transposes.fold_transpose_into_argmax,
    folding.fold_into_weights,
    folding.merge_affines,
    padding.fuse_padding,
)


def rewrite(model: Model, apart: Collection[str] = ()) -> Model:
    """A simplified copy. The source layers in `apart` are not merged with any other."""
    result = model.copy()
    editor = Editor(result.graph, apart, result.stated)
    # Iteration goes on into the nodes that a rule inserts, so one sweep reaches a fixed point.
    for node in result.graph:
        if node.domain == "":
            names = ", ".join(sources_of(node))
            if applied := next((rule for rule in RULES if rule(editor, node)), None):
                log.log(EVERYTHING, "Rewrite %s: %s", applied.__name__, names)
    merge_twins(editor)
    editor.compute_constant_outputs()
    drop_unused(result.graph)
    return result
