"""Reports and outlines with chosen figures, for what only shows or stores them."""

from engine.analysis.diagram import Arrow, Box, Outline
from engine.analysis.report import Error, LayerReport, Report


def error(sqnr_db):
    noise = 10 ** (-sqnr_db / 10)
    return Error((1 + noise) ** -0.5, sqnr_db, noise**0.5)


def layer(index, name, sqnr_db, kind="convolution"):
    """Its accumulated SQNR is 3 dB below its own. None leaves both out."""
    errors = () if sqnr_db is None else (error(sqnr_db - 3.0), error(float(sqnr_db)))
    return LayerReport(index, name, kind, (name,), "npu", None, name, (1, 4), "int8", *errors)


def report_of(layers, **fields):
    """`layers` holds a name and an SQNR for each, and perhaps a kind."""
    made = tuple(layer(index, *figures) for index, figures in enumerate(layers))
    plain = {
        "job": "main",
        "model": "net.onnx",
        "target": "int8",
        "kernels": "portable",
        "compiled_file": None,
        "samples": (),
        "outputs": {"y": made[-1].accumulated} if made and made[-1].accumulated else {},
        "layers": made,
        "classification": None,
        "warnings": (),
    }
    return Report(**plain | fields)


def chain_of(report, shortcuts=()):
    """An input and the layers in a row. Shortcuts join further boxes; the input is box 0."""
    boxes = [Box("x", "input", "input")]
    boxes += [Box(each.name, each.kind, "npu", layer=each.index) for each in report.layers]
    pairs = [*((index, index + 1) for index in range(len(report.layers))), *shortcuts]
    return Outline(tuple(boxes), tuple(Arrow(*pair, (1, 4)) for pair in pairs))
