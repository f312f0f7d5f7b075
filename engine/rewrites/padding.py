"""Moving a Pad of zeros into the window layer that reads it."""

import onnx_ir as ir

from engine.graph.padding import padding_of
from engine.graph.values import attribute, is_static_float
from engine.rewrites.editor import Editor


def fuse_padding(editor: Editor, node: ir.Node) -> bool:
    if node.op_type not in ("Conv", "AveragePool", "MaxPool") or len(node.outputs) > 1:
        return False
    # A pool rounds otherwise over its own padding than over a Pad's.
    find = editor.sole_producer if node.op_type == "Conv" else editor.mergeable_producer
    pad = find(node, node.inputs[0])
    padding = padding_of(pad) if pad and is_static_float(pad.outputs[0]) else None
    if pad is None or padding is None or (padding.mode, padding.value) != ("constant", 0):
        return False
    if any(padding.before[:2] + padding.after[:2]) or attribute(node, "ceil_mode", 0):
        return False
    added = padding.before[2:] + padding.after[2:]
    own = attribute(node, "pads", [0] * len(added))
    changes: dict[str, object] = {
        "pads": (pads := [a + b for a, b in zip(added, own, strict=True)])
    }
    if node.op_type != "Conv":
        kernel = list(attribute(node, "kernel_shape")) * 2
        if any(amount >= size for amount, size in zip(pads, kernel, strict=True)):
            return False  # ONNX Runtime refuses a window that could hold padding alone
    if node.op_type == "MaxPool" and any(added) and not _never_negative(pad.inputs[0]):
        return False  # a pool ignores its padding, where a zero might have won
    if node.op_type == "AveragePool" and any(added):
        if any(own) and not attribute(node, "count_include_pad", 0):
            return False
        changes["count_include_pad"] = 1
    inputs = [pad.inputs[0], *node.inputs[1:]]
    editor.replace([pad, node], [editor.node(node.op_type, inputs, {**node.attributes, **changes})])
    return True


def _never_negative(value: ir.Value | None) -> bool:
    producer = None if value is None else value.producer()
    return producer is not None and producer.op_type == "Relu"
