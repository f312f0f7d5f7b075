"""Each of Tengine's operators, stated in ONNX's."""

from collections.abc import Callable, Sequence

import onnx_ir as ir

from engine.importers.tmfile.builder import Builder
from engine.importers.tmfile.lowering import arithmetic, detection, movement, windows

Lowering = Callable[[Builder], ir.Value | Sequence[ir.Value]]

LOWERINGS: dict[str, Lowering] = {
    **windows.LOWERINGS,
    **arithmetic.LOWERINGS,
    **movement.LOWERINGS,
    **detection.LOWERINGS,
}
