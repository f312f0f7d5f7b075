"""A layer's finish, as an `npu_finish`."""

from typing import Any

import numpy as np

from engine.exporters.c.listing import Listing, folded
from engine.exporters.refusals import Unfit
from engine.net import layers
from engine.net.finish import DoubleRescale, IntegerFinish, Rescale
from engine.net.nvdla.sdp import Operand, Sdp, Unit
from engine.net.nvdla.windows import Pdp

_BYTE = {"low": -128, "high": 127}
_ALU = {"sum": "NPU_ADD", "max": "NPU_MAX", "min": "NPU_MIN"}


def finish_of(layer: layers.Finished, listing: Listing) -> dict[str, Any]:
    match finish := layer.finish:
        case IntegerFinish():
            return _integer(finish, folded(layer.output)[1], listing)
        case Sdp(ew=None):
            return {
                "method": "NPU_SDP",
                **_BYTE,
                "first": _stage("first", finish.bs, listing),
                "second": _stage("second", finish.bn, listing),
                "offset": finish.output.offset,
                "scale": finish.output.scale,
                "shift": finish.output.shift,
            }
        case Sdp():
            raise Unfit("the C kernels lack the EW unit of NVDLA's SDP")
        case Pdp():
            return {
                "method": "NPU_PDP",
                **_BYTE,
                "reciprocal_width": finish.reciprocal_width,
                "reciprocal_height": finish.reciprocal_height,
                "pad_value": finish.pad_value,
            }
    raise Unfit("it sums in float, and the C kernels in integers")


def rescale_of(role: str, rescale: Rescale, listing: Listing) -> str:
    fields = {
        name: listing.per_channel(name, getattr(rescale, name))
        for name in Rescale.__struct_fields__
    }
    return listing.declare("npu_rescale", role, fields)


def _integer(finish: IntegerFinish, channels: int, listing: Listing) -> dict[str, Any]:
    fields: dict[str, Any] = {"method": "NPU_FIXED_POINT", "low": finish.low, "high": finish.high}
    if isinstance(finish.rescale, DoubleRescale):
        factors = np.broadcast_to(finish.rescale.factor.astype(np.float64), channels)
        fields |= {"method": "NPU_DOUBLE", "factors": listing.array("factors", factors)}
    else:
        fields["rescale"] = rescale_of("rescale", finish.rescale, listing)
    if finish.negative is not None:
        fields["negative"] = rescale_of("negative", finish.negative, listing)
    return fields


def _stage(role: str, unit: Unit | None, listing: Listing) -> str | None:
    if unit is None:
        return None
    alu, multiplier = unit.alu, unit.multiplier
    fields = {
        "operation": alu and _ALU[alu.operation],
        "operand": alu and _operand("operand", alu.operand, listing),
        "multiplier": multiplier.operand and _operand("multiplier", multiplier.operand, listing),
        "shift": multiplier.shift,
        "negatives_only": multiplier.prelu or None,
        "relu": unit.relu or None,
    }
    return listing.declare("npu_stage", role, fields)


def _operand(role: str, operand: Operand, listing: Listing) -> tuple[str, str, int]:
    if operand.values.ndim > 1:
        raise Unfit("the C kernels take SDP's operands by channel, and not by element")
    return listing.per_channel(role, operand.read(2))
