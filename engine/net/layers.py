"""The closed set of layers that an NPU runs.

A network is first planned in these same classes with `Real` codings and a `FloatFinish`. An
arithmetic then replaces the numbers and keeps the geometry.
"""

import math
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from engine.graph.values import Shape
from engine.net.coding import Coding, PerChannel
from engine.net.finish import Finish, Rescale
from engine.net.nvdla.sdp import Sdp
from engine.net.nvdla.windows import Cdp, Conv, Pdp
from engine.net.record import Count, Int32, Record, StoredShape
from engine.net.softmax import IntegerSoftmax

# The kind of a Transpose that the host does as it feeds an input or reads an output.
LAYOUT = "layout"


class Tensor(Record, frozen=True):
    """A value of the float graph in one coding. The same value may exist in several."""

    name: str
    shape: StoredShape
    coding: Coding


class Constant(Record, frozen=True):
    codes: np.ndarray
    coding: Coding | PerChannel

    def decode(self) -> np.ndarray:
        return self.coding.decode(self.codes)


def as_image(shape: Shape) -> tuple[int, int, int, int]:
    """The N, C, H, W that windows slide over: a sequence is one row, and a vector one pixel."""
    batch, channels, *space = shape
    return batch, channels, math.prod(space[:-1]), math.prod(space[-1:])


class Window(Record, frozen=True):
    """Pairs are (y, x). Pads are top, left, bottom, right, and a negative one crops."""

    kernel: tuple[Count, Count] = (1, 1)
    stride: tuple[Count, Count] = (1, 1)
    dilation: tuple[Count, Count] = (1, 1)
    pads: tuple[Int32, Int32, Int32, Int32] = (0, 0, 0, 0)

    @property
    def reach(self) -> tuple[int, int]:
        """The rows and columns from its first cell to its last."""
        (rows, columns), (down, across) = self.kernel, self.dilation
        return (rows - 1) * down + 1, (columns - 1) * across + 1


class Layer(Record, frozen=True, kw_only=True):
    name: str
    kind: str  # in the words of a target file: "depthwise", "max_pool"
    sources: tuple[str, ...]  # the user's layers that it stands for
    inputs: tuple[Tensor, ...]
    output: Tensor

    def header(self, **changes: Any) -> dict[str, Any]:
        """The fields that every layer has, to make another layer from."""
        return {name: getattr(self, name) for name in Layer.__struct_fields__} | changes


class Convolution(Layer, frozen=True, kw_only=True):
    window: Window
    groups: Count = 1
    # A transposed convolution is a plain one over an input spread out with zeros.
    spread: tuple[Count, Count] = (1, 1)
    weights: Constant  # (outputs, inputs / groups, height, width), with no zero point
    bias: np.ndarray  # in the units of the sums: int64, or float32 with a FloatFinish
    finish: Finish
    conv: Conv | None = None  # NVDLA's registers

    def __post_init__(self) -> None:
        # So whatever does not know these registers meets a finish that it does not know either.
        if self.conv is not None and not isinstance(self.finish, Sdp):
            raise ValueError("CONV hands its sums to SDP alone")

    def places_read(self, axis: int, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By output and kernel cell: the input's row or column, and whether one lies there."""
        window, size = self.window, as_image(self.inputs[0].shape)[2 + axis]
        cells = np.arange(window.kernel[axis]) * window.dilation[axis] - window.pads[axis]
        seen = outputs[:, None] * window.stride[axis] + cells
        place, between = np.divmod(seen, self.spread[axis])
        return place, (between == 0) & (place >= 0) & (place < size)


class Dense(Layer, frozen=True, kw_only=True):
    """From (rows, inputs) to (rows, outputs)."""

    weights: Constant  # (outputs, inputs), with no zero point
    bias: np.ndarray
    finish: Finish


class MatMul(Layer, frozen=True, kw_only=True):
    """Two operands as NumPy's `matmul` takes them: two inputs, or an input and the constant."""

    constant: Constant | None = None
    constant_first: bool = False
    finish: Finish


class Pool(Layer, frozen=True, kw_only=True):
    operation: Literal["max", "min", "average"]
    window: Window
    # The part of the padding that an average counts as zeros; it leaves out the rest.
    counted_pads: tuple[int, int, int, int] = (0, 0, 0, 0)
    finish: Finish

    def __post_init__(self) -> None:
        if self.operation == "min" and not isinstance(self.finish, Pdp):
            raise ValueError("PDP alone pools for a minimum")


class Mean(Layer, frozen=True, kw_only=True):
    """Each channel's mean over all positions. An IntegerFinish gets the sum, and divides it."""

    finish: Finish


class Elementwise(Layer, frozen=True, kw_only=True):
    """Two operands of the output's rank, broadcast: two inputs, or an input and the constant."""

    operation: Literal["add", "subtract", "multiply", "max", "min"]
    constant: Constant | None = None
    alignment: tuple[Rescale, ...] = ()  # if any, one per operand, to bring them to one scale
    finish: Finish


class Recode(Layer, frozen=True, kw_only=True):
    """A finish alone: a change of coding, a ReLU of any kind, or both."""

    finish: Finish


class Recurrent(Layer, frozen=True, kw_only=True):
    """The steps of an LSTM, a GRU or a plain RNN, to (steps, directions, rows, size).

    Its first input is what a dense layer made of the sequence: (steps * rows, directions * gates).
    The others are first states, (directions, rows, size).
    """

    cell: Literal["lstm", "gru", "rnn"]
    reversed: tuple[bool, ...]  # for each direction
    # From the hidden state to the gates: one for each direction, or two if a GRU resets first.
    products: tuple[Dense, ...]
    # The first hidden state, and an LSTM's first cell: real values, or None for the next input.
    starts: tuple[np.ndarray | None, ...]
    state: Tensor  # what it keeps in 16 bits between steps: an LSTM's cell, a GRU's hidden state
    state_limit: Annotated[float, Meta(gt=0)] = math.inf
    feed: Recode  # from a step's unrounded result to what the products read
    emit: Recode  # from the same to the output
    gives_state: bool = False  # if so, the last cell follows as one more step of the output

    @property
    def steps(self) -> int:
        return self.output.shape[0] - self.gives_state


class Lookup(Layer, frozen=True, kw_only=True):
    table: np.ndarray  # the output's code for each input code, from the lowest of its type up


class CrossChannel(Layer, frozen=True, kw_only=True):
    """Local response normalization, as NVDLA has it."""

    cdp: Cdp


class Blend(Record, frozen=True):
    """Output i is input[first[i]] * weights[0, i] + input[second[i]] * weights[1, i]."""

    first: np.ndarray
    second: np.ndarray
    weights: np.ndarray  # float32, or int64 with an IntegerFinish


class Resize(Layer, frozen=True, kw_only=True):
    """Bilinear: rows are blended first, then columns."""

    rows: Blend
    columns: Blend
    finish: Finish


class Function(Layer, frozen=True, kw_only=True):
    """A layer whose inner arithmetic is not public: float on its decoded inputs, then encoded."""

    onnx: bytes  # takes the inputs in order
    pointwise: bool = False  # if so it takes any shape, and can become a Lookup
    softmax: IntegerSoftmax | None = None  # if its arithmetic is public after all


class Move(Layer, frozen=True, kw_only=True):
    """Codes change places only, so inputs and output have one coding."""


class Reshape(Move, frozen=True, kw_only=True):
    pass


class Transpose(Move, frozen=True, kw_only=True):
    order: tuple[int, ...]


class Slice(Move, frozen=True, kw_only=True):
    starts: tuple[Int32, ...]
    steps: tuple[Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)], ...]


class Gather(Move, frozen=True, kw_only=True):
    """Picks these positions along each axis. Nearest-neighbour resizing is one case."""

    indices: tuple[np.ndarray, ...]


class Concat(Move, frozen=True, kw_only=True):
    axis: int


class Pad(Move, frozen=True, kw_only=True):
    before: tuple[int, ...]
    value: float = 0.0


Weighted = Convolution | Dense
WithOperand = Elementwise | MatMul  # either may have a constant
Finished = Convolution | Dense | MatMul | Pool | Mean | Elementwise | Recode | Resize
Moved = Reshape | Transpose | Slice | Gather | Concat | Pad
AnyLayer = Finished | Recurrent | Lookup | CrossChannel | Function | Moved
