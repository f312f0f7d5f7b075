"""NVIDIA's hardware tests, whose expected outputs have the CRCs that NVIDIA publishes."""

import json

import numpy as np
import pytest

from engine.net import layers
from engine.net.nvdla.integers import Converter
from engine.net.nvdla.sdp import Alu, ElementUnit, Multiplier, Operand, Sdp, Unit
from engine.net.nvdla.tables import Slope, Table, TablePair
from engine.net.nvdla.windows import Cdp, Conv, Pdp
from tests.nvdla_layers import codes, header, simulated, specified, weighted
from tests.shared_data import SHARED, needs_shared

pytestmark = needs_shared
TRACES = sorted((SHARED / "corpus/nvdla/traces").glob("*.json"))


def converter(fields):
    return fields and Converter(**fields)


def table(fields, entries):
    shift = fields["index_offset" if fields["mode"] == "exp" else "index_select"]
    slopes = (Slope(fields[f"{s}flow_scale"], fields[f"{s}flow_shift"]) for s in ("under", "over"))
    return Table(entries, fields["mode"], fields["start"], fields["end"], shift, *slopes)


def tables(fields, arrays):
    if fields is None:
        return None
    pair = {name: table(fields[name], arrays[f"lut_{name}"]) for name in ("le", "lo")}
    return TablePair(**fields | pair)


def operand(fields, arrays):
    given = fields["operand"]
    values = arrays[given] if isinstance(given, str) else np.array([given])
    return Operand(values, fields.get("left_shift", 0), converter(fields.get("cvt")))


def alu(fields, arrays):
    return fields and Alu(fields["op"], operand(fields, arrays))


def multiplier(unit, arrays):
    fields = unit["mul"]
    shift = (unit | (fields or {})).get("right_shift", 0)
    return Multiplier(fields and operand(fields, arrays), shift, bool(fields and fields["prelu"]))


def sdp(stage, arrays):
    bs, bn = (
        unit and Unit(alu(unit["alu"], arrays), multiplier(unit, arrays), unit["relu"])
        for unit in (stage["bs"], stage["bn"])
    )
    if ew := stage["ew"]:
        ew = ElementUnit(multiplier(ew, arrays), alu(ew["alu"], arrays), tables(ew["lut"], arrays))
    return Sdp(bs, bn, ew, converter(stage["out_cvt"]))


def sliding(stage, source):
    keys = ("kernel", "stride", "dilation", "pad")
    window = layers.Window(*(tuple(stage.get(key, (1, 1))) for key in keys))
    return header(source, (1, *stage["output_shape"])) | {"window": window}


def layer_for(stage, following, source, arrays):
    match stage["engine"]:
        case "conv":
            return layers.Convolution(
                **sliding(stage, source),
                **weighted(arrays["weights"]),
                conv=Conv(converter(stage["in_cvt"]), stage["pad_value"], stage["truncate"]),
                finish=sdp(next(following), arrays),
            )
        case "sdp":
            return layers.Recode(**header(source), finish=sdp(stage, arrays))
        case "pdp" if stage["method"] == "avg":
            finish = Pdp(stage["recip_width"], stage["recip_height"], stage["pad_value"])
            return layers.Pool(**sliding(stage, source), operation="average", finish=finish)
        case "pdp":
            return layers.Pool(**sliding(stage, source), operation=stage["method"], finish=Pdp())
    cdp = Cdp(
        converter(stage["in_cvt"]),
        None if stage["square_sum_bypass"] else stage["local_size"],
        tables(stage["lut"], arrays),
        not stage["mul_bypass"],
        converter(stage["out_cvt"]),
    )
    return layers.CrossChannel(**header(source), cdp=cdp)


def test_all_traces_are_there():
    assert len(TRACES) >= 66


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.stem)
def test_trace(path, tmp_path):
    stages = iter(json.loads(path.read_text(encoding="utf-8"))["stages"])
    with np.load(path.with_suffix(".npz")) as arrays:
        values, expected = arrays["input"][None], arrays["expected"][None]
        chain, source = [], codes("input", values.shape)
        for stage in stages:
            chain.append(layer_for(stage, stages, source, arrays))
            source = chain[-1].output
    np.testing.assert_array_equal(specified(chain, values), expected, strict=True)
    np.testing.assert_array_equal(simulated(chain, values, tmp_path), expected, strict=True)
