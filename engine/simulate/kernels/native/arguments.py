"""What Python tells the compiled loops. Addresses and steps are in bytes."""

from typing import NamedTuple

from engine.simulate.kernels.native.compiler import INSTRUCTIONS

LANES = 16  # channels that are read or finished at once
TILE_PIXELS = INSTRUCTIONS.tile_pixels
TILE_CHANNELS = INSTRUCTIONS.tile_channels
PART = 42  # pixels whose sums wait to be finished: whole tiles on every path, and within L1
CHUNK = 6 * PART  # pixels that share one pass over the weights

NONE, NARROW, WIDE, DOUBLE, SLOPE = range(5)
MATRIX, DEPTHWISE, LARGEST, TOTAL, AVERAGE = range(5)
PLAIN, FIXED_POINT, LOGARITHMIC = range(3)  # forms of codes; plain ones are linear or float32
OPERATIONS = ("first", "add", "subtract", "multiply", "max", "min")


class View(NamedTuple):
    """An array of (batch, height, width, channels) whose channels lie side by side."""

    address: int
    batch: int
    height: int
    width: int
    channels: int
    batch_step: int
    row_step: int
    pixel_step: int


class Decoding(NamedTuple):
    """operand = (unsigned code ^ flip) - zero, times the scale if the sums are floats."""

    size: int  # bytes in a code; 4 is a float32, which is taken as it is
    flip: int
    zero: int
    scale: float
    form: int = PLAIN
    levels: int = 0  # for logarithmic codes: the coding's table, and its largest k
    largest: int = 0


class Scaling(NamedTuple):
    """A multiplication by channel. Its table has a row for each parameter that its mode needs."""

    mode: int = NONE
    table: int = 0
    row_step: int = 0
    first_shift: int = 0


class Finishing(NamedTuple):
    rescale: Scaling
    negative: Scaling
    floor: float  # the clamp of float sums
    ceiling: float
    size: int  # bytes in an output code; 4 is a float32
    scale: float
    zero: int
    low: int  # the clamp of the codes, less their zero point
    high: int
    form: int = PLAIN
    # For logarithmic codes: the coding's table. Then `scale` is its steps in an octave,
    # `zero` its offset and `high` its largest k.
    thresholds: int = 0


class Sliding(NamedTuple):
    """How a window moves over the staged image: a padded band of input rows, as operands."""

    stride_down: int
    stride_across: int
    reach: int  # rows under the window
    left: int
    staged_width: int
    staged_channels: int
    band: int  # output rows computed from one staging
    fill: float


class Summing(NamedTuple):
    """What is summed at each place of the window, in steps."""

    operation: int
    blocks: int  # int64 rows of: first output channel, the one past the last, first input channel
    block_count: int
    offsets: int  # int32: where in the staged image each step reads; two for integer depthwise
    pieces: int  # int64 rows of: first step, the one past the last, left shift of their sum
    piece_count: int
    weights: int
    block_step: int
    bias: int
    zero: int  # for an average: the input's zero point


class Corner(NamedTuple):
    """Where the given views lie in the whole layer."""

    top: int  # rows of padding above the source; negative to skip rows
    first_input: int
    first_output: int
    divisors: int  # for an average: an int64 for each pixel of the target


class Blending(NamedTuple):
    """Tables along one axis: the two places (int64) and the two weights (as the sums)."""

    places: int
    weights: int
