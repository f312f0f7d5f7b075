"""A fully integer TFLite model, whose reference kernels give the bytes of the simulation."""

from engine.events import log
from engine.exporters.bundle import Bundle
from engine.exporters.markdown import code_cell, code_span
from engine.exporters.source import Source
from engine.exporters.tflite.exporter import Port, tflite_of

__all__ = ["bundle", "tflite_of"]

_README = """
`{file}` is all integers. A real value is `scale * (code - zero point)`.

| Tensor | Role | Shape | Axes | Type | Scale | Zero point |
|---|---|---|---|---|---|---|
{ports}

For an Ethos-U, compile it with Arm's Vela (`pip install ethos-u-vela`):

    vela {file} --accelerator-config ethos-u55-128

In LiteRT, the reference kernels (`OpResolverType.BUILTIN_REF`) give the simulator's codes. Faster
kernels and NPUs round a little differently.
{inexact}
"""


def bundle(source: Source) -> Bundle:
    file, written = f"{source.name}.tflite", tflite_of(source.network, source.name)
    rows = [_row(port, "input") for port in written.inputs]
    rows += [_row(port, "output") for port in written.outputs]
    inexact = ""
    if written.inexact:
        listed = "; ".join(f"{code_span(layer)}, {why}" for layer, why in written.inexact.items())
        inexact = f"LiteRT rounds otherwise than the simulator at {listed}."
        log.warning("%s", inexact)
    readme = _README.format(file=file, ports="\n".join(rows), inexact=inexact)
    return Bundle({file: written.data}, readme)


def _row(port: Port, role: str) -> str:
    value = port.value
    axes = "NHWC, where the source has NCHW" if port.is_transposed else "as in the source"
    coding = (f"{value.scales[0]:.9g}", value.zero_point) if value.scales else ("-", "-")
    cells = code_cell(value.name), role, "x".join(map(str, value.shape)), axes, value.dtype, *coding
    return f"| {' | '.join(map(str, cells))} |"
