"""The fixed-point cell of LiteRT's integer LSTM, which every recurrent layer here takes.

An arithmetic supplies the matrix products around it, and the coding of the hidden state.
"""

import math
from collections.abc import Callable

from msgspec.structs import replace

from engine.errors import InputError
from engine.net import layers
from engine.net.coding import Coding, Linear
from engine.quantize.arithmetics.base import in_coding
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span
from engine.simulate.gates import MOST_INTEGER_BITS

# A cell gains at most 1 in a step, but one range for a long sequence would be too coarse.
_LARGEST_GAINED = 64


def state_coding(layer: layers.Recurrent, demands: Demands) -> Linear:
    """A power of two that holds whatever the state can reach, unless the model states one."""
    if stated := demands.stated.codings.get(layer.state.name):
        integer_bits = 15 + round(math.log2(stated.scale))
        if stated.dtype == "int16" and 0 <= integer_bits <= MOST_INTEGER_BITS:
            return Linear(2.0 ** (integer_bits - 15), 0, "int16")
    first = start_spans(layer, demands)[-1].magnitude
    reach = max(first, 1)
    if layer.cell == "lstm":
        reach = min(first + layer.steps, max(first + 1, _LARGEST_GAINED), layer.state_limit)
    integer_bits = max(math.ceil(math.log2(reach)), 0)
    if integer_bits > MOST_INTEGER_BITS:
        raise InputError(
            f"its first state reaches {first:.6g}, and a 16-bit cell holds "
            f"{2**MOST_INTEGER_BITS}: put the layer on the CPU",
            layer=layer.name,
        )
    return Linear(2.0 ** (integer_bits - 15), 0, "int16")


def start_spans(layer: layers.Recurrent, demands: Demands) -> list[Span]:
    computed = (demands.spans[tensor.name] for tensor in layer.inputs[1:])
    return [next(computed) if start is None else Span.of(start) for start in layer.starts]


def fed_span(layer: layers.Recurrent, demands: Demands) -> Span:
    """Of the hidden state as the products read it: that of every step, and the first."""
    steps = demands.spans.get(layer.feed.output.name, Span(-1.0, 1.0))
    return steps.union(start_spans(layer, demands)[0])


def lowered_steps(
    layer: layers.Recurrent,
    state: Linear,
    fed: Coding,
    product: Callable[[layers.Dense], layers.Dense],
    recode: Callable[[layers.Recode], layers.Recode],
) -> layers.Recurrent:
    """`product` and `recode` turn the inner layers' numbers into codes."""
    unit = {"lstm": 2.0**-30, "gru": state.scale, "rnn": 2.0**-15}[layer.cell]

    def from_cell(inner: layers.Recode, coding: Coding) -> layers.Recode:
        source = in_coding(inner.inputs[0], Linear(unit, 0, "int32"))
        return recode(replace(inner, inputs=(source,), output=in_coding(inner.output, coding)))

    feed = from_cell(layer.feed, fed)
    return replace(
        layer,
        products=tuple(product(replace(p, inputs=(feed.output,))) for p in layer.products),
        state=in_coding(layer.state, state),
        feed=feed,
        emit=from_cell(layer.emit, layer.output.coding),
    )
