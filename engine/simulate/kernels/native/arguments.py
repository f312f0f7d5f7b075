"""The records that Python gives to routines. Addresses and steps are in bytes."""

from typing import NamedTuple

from engine.simulate.kernels.paths import INSTRUCTION_SETS, features_of, path

PATH = path()
INSTRUCTIONS = INSTRUCTION_SETS[PATH]
REGISTER = INSTRUCTIONS.lanes  # the sums in a vector register
FEATURES = features_of(PATH)
HAS_MASKS = "avx512f" in FEATURES
HAS_VNNI = "avx512vnni" in FEATURES or "avxvnni" in FEATURES

CACHE_LINE = 64
LANES = 16  # channels that are read or finished at once
TILE_CHANNELS = 2 * REGISTER  # of a layer whose channels do not mix
WIDEST_TILE = REGISTER * max(INSTRUCTIONS.tiles)
PART = 42  # pixels whose sums wait to be finished: whole tiles on every path, and within L1
CHUNK = 6 * PART  # pixels that share one pass over the weights

# A routine's scratch memory holds the addresses of pixels, then their sums, then all else.
SUMS_AT = 4096
REST_AT = SUMS_AT + (PART + 1) * WIDEST_TILE * 8

NONE, HIGH, HIGH_TIES, NARROW, WIDE, DOUBLE, SLOPE = range(7)  # modes of a Scaling
# Forms of codes. Plain ones are linear or float32. The last is for writing, when none is negative.
PLAIN, FIXED_POINT, LOGARITHMIC, POSITIVE_LOGARITHMIC = range(4)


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
    levels: int = 0  # for logarithmic codes: their table, and the largest k
    largest: int = 0


class Scaling(NamedTuple):
    """A multiplication by channel. Its table has a row for each parameter that its mode needs."""

    mode: int = NONE
    table: int = 0
    row_step: int = 0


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
    # For logarithmic codes: their table. With 16 bits, `scale` is then the steps in an octave,
    # `zero` the offset and `high` the largest k.
    thresholds: int = 0
    routine: int = 0


class Sliding(NamedTuple):
    """How a window moves over the staged image: a padded band of input rows, as operands."""

    stage: int  # the routine
    stride_down: int
    reach: int  # rows under the window
    left: int
    staged_width: int
    staged_channels: int
    pixel_step: int
    across: int  # from one place of the window to the next
    down: int
    band: int  # output rows computed from one staging
    sum_size: int
    fill: float


class Block(NamedTuple):
    """Output channels that are summed together."""

    first: int
    stop: int
    routine: int
    pitch: int  # from one pixel's sums to the next
    input_offset: int
    weights: int
    bias: int
    fused: int = 0  # a routine that also finishes, if the block has one


class Summing(NamedTuple):
    """What is summed at each place of the window, in steps."""

    blocks: int
    block_count: int
    offsets: int  # int32: where in the staged image each step reads; two for integer depthwise
    pieces: int  # int64 rows of: first step, the one past the last, left shift of their sum
    piece_count: int
    zero: int = 0  # for an average: the input's zero point


class Squares(NamedTuple):
    """Where Winograd's squares of 2 by 2 outputs are worked on, in scratch memory."""

    at_once: int = 0
    pitch: int = 0  # from one square's transformed operands to the next
    plane: int = 0  # from one of their 16 positions to the next
    products_at: int = 0
    spare_at: int = 0  # takes the outputs that lie outside the target
    staged_at: int = REST_AT
    bias: int = 0  # its table; the blocks have none


class SlideCall(NamedTuple):
    source: View
    target: View
    top: int  # rows of padding above the source; negative to skip rows
    first_input: int
    first_output: int
    divisors: int  # for an average: an int64 for each pixel of the target
    upcoming: int  # weights to fetch into the cache for a later call, or 0
    decoding: Decoding
    sliding: Sliding
    summing: Summing
    finishing: Finishing
    squares: Squares


class Operand(NamedTuple):
    routine: int  # 0 if there is no such operand
    source: View
    decoding: Decoding
    alignment: Scaling


class CombineCall(NamedTuple):
    first: Operand
    second: Operand
    target: View
    first_channel: int
    finishing: Finishing


class Blending(NamedTuple):
    """Tables along one axis: the two places (int64) and the two weights (as the sums)."""

    places: int
    weights: int


class BlendCall(NamedTuple):
    source: View
    decoding: Decoding
    rows: Blending
    columns: Blending
    target: View
    first_channel: int
    finishing: Finishing


class Formula(NamedTuple):
    """A table of two bytes as a weighted sum. `formulas.py` explains it."""

    first_flip: int = 0
    second_flip: int = 0
    low_gains: int = 0  # a pair of int16: each gain's low 15 bits
    high_gains: int = 0
    constant: int = 0
    shift: int = 0
    certain: int = 0  # the sum is right if it has any of these bits
    lowest: int = 0
    highest: int = 0
    flip: int = 0


class LookUpCall(NamedTuple):
    table: int
    first: View
    second: View
    target: View
    formula: Formula


class EncodeCall(NamedTuple):
    """Floats that lie side by side, at an address that may change from run to run."""

    source_at: int  # holds that address
    first: int
    stop: int
    target: int
    finishing: Finishing


class Stride(NamedTuple):
    length: int = 1
    source: int = 0
    target: int = 0


class CopyCall(NamedTuple):
    source: int
    target: int
    run: int  # bytes that lie side by side in both
    outermost: Stride
    outer: Stride
    inner: Stride
    innermost: Stride
