"""The loops that Python calls. None holds the GIL, allocates, or depends on a layer's shape."""

import numpy as np

from engine.simulate.kernels.native.arguments import (
    CHUNK,
    LANES,
    PART,
    TILE_CHANNELS,
    Blending,
    Corner,
    Decoding,
    Finishing,
    Scaling,
    Sliding,
    Summing,
    View,
)
from engine.simulate.kernels.native.codes import fill, stage, translate
from engine.simulate.kernels.native.compiler import EntryPoint, subroutine
from engine.simulate.kernels.native.finish import finish_column
from engine.simulate.kernels.native.mixing import blend_column, merge_column
from engine.simulate.kernels.native.tiles import add_up
from engine.simulate.kernels.native.vectors import table_item


@subroutine
def _stage_rows(
    staged: np.ndarray,
    source: View,
    image: int,
    first_row: int,
    rows: int,
    first_input: int,
    decoding: Decoding,
    sliding: Sliding,
) -> None:
    """Turn source rows into operands, with padding wherever the source has no pixel."""
    channels, width = sliding.staged_channels, sliding.staged_width
    start = min(max(sliding.left, 0), width)
    stop = max(min(sliding.left + source.width, width), start)
    is_dense = source.channels == channels and source.pixel_step == channels * decoding.size
    together = max(stop - start, 1) if is_dense else 1
    for row in range(rows):
        y, at = first_row + row, row * width * channels
        if not 0 <= y < source.height:
            fill(staged, at, width * channels, sliding.fill)
            continue
        fill(staged, at, start * channels, sliding.fill)
        line = source.address + image * source.batch_step + y * source.row_step
        for x in range(start, stop, together):
            codes = line + (x - sliding.left) * source.pixel_step
            index = at + x * channels + first_input
            stage(staged, index, codes, together * source.channels, decoding)
        fill(staged, at + stop * channels, (width - stop) * channels, sliding.fill)


@EntryPoint
def slide(
    staged: np.ndarray,
    sums: np.ndarray,
    places: np.ndarray,
    source: View,
    target: View,
    corner: Corner,
    decoding: Decoding,
    sliding: Sliding,
    summing: Summing,
    finishing: Finishing,
) -> None:
    """A convolution or a pooling. `places` is room for two addresses for each pixel of a chunk."""
    across = sliding.stride_across * sliding.staged_channels * staged.itemsize
    down = sliding.stride_down * sliding.staged_width * sliding.staged_channels * staged.itemsize
    staged_at, origins = np.int64(staged.ctypes.data), np.int64(places.ctypes.data)
    targets = origins + 8 * CHUNK
    for image in range(target.batch):
        for band in range(0, target.height, sliding.band):
            rows = min(sliding.band, target.height - band)
            first_row = band * sliding.stride_down - corner.top
            needed = (rows - 1) * sliding.stride_down + sliding.reach
            _stage_rows(
                staged, source, image, first_row, needed, corner.first_input, decoding, sliding
            )
            band_at = target.address + image * target.batch_step + band * target.row_step
            y = x = 0
            for chunk in range(0, rows * target.width, CHUNK):
                pixels = min(CHUNK, rows * target.width - chunk)
                for pixel in range(pixels):
                    places[pixel] = staged_at + y * down + x * across
                    places[CHUNK + pixel] = band_at + y * target.row_step + x * target.pixel_step
                    y, x = (y, x + 1) if x + 1 < target.width else (y + 1, 0)
                divisors = corner.divisors + 8 * (band * target.width + chunk)
                _slide_chunk(
                    staged, sums, origins, targets, divisors, pixels,
                    corner.first_output, target.channels, summing, finishing,
                )  # fmt: skip


@subroutine
def _slide_chunk(
    staged: np.ndarray,
    sums: np.ndarray,
    origins: int,
    targets: int,
    divisors: int,
    pixels: int,
    first_output: int,
    outputs: int,
    summing: Summing,
    finishing: Finishing,
) -> None:
    for block in range(summing.block_count):
        first = table_item(summing.blocks, 3 * block)
        start = max(first, first_output)
        stop = min(table_item(summing.blocks, 3 * block + 1), first_output + outputs)
        if start >= stop:
            continue
        for part in range(0, pixels, PART):
            count = min(PART, pixels - part)
            add_up(staged, sums, origins + 8 * part, divisors + 8 * part, count, block, summing)
            for channel in range(start, stop, LANES):
                offset = (channel - first_output) * finishing.size
                finish_column(
                    sums, channel - first, TILE_CHANNELS, count, targets + 8 * part, offset,
                    channel, stop - channel, finishing,
                )  # fmt: skip


@subroutine
def _address(view: View, image: int, y: int, x: int) -> int:
    return view.address + image * view.batch_step + y * view.row_step + x * view.pixel_step


@EntryPoint
def combine(
    sums: np.ndarray,
    places: np.ndarray,
    operands: int,
    operations: tuple[int, int],
    sources: tuple[View, View],
    decodings: tuple[Decoding, Decoding],
    alignments: tuple[Scaling, Scaling],
    target: View,
    first_channel: int,
    finishing: Finishing,
) -> None:
    """An element-wise layer of one or two operands, whose views have the target's shape."""
    for image in range(target.batch):
        for y in range(target.height):
            for x in range(0, target.width, PART):
                pixels = min(PART, target.width - x)
                for pixel in range(pixels):
                    places[pixel] = _address(target, image, y, x + pixel)
                for done in range(0, target.channels, LANES):
                    channel, count = first_channel + done, target.channels - done
                    for i in range(operands):
                        codes = _address(sources[i], image, y, x) + done * decodings[i].size
                        merge_column(
                            sums, operations[i], codes, sources[i].pixel_step, pixels,
                            channel, count, decodings[i], alignments[i],
                        )  # fmt: skip
                    finish_column(
                        sums, 0, LANES, pixels, np.int64(places.ctypes.data),
                        done * finishing.size, channel, count, finishing,
                    )  # fmt: skip


@EntryPoint
def blend(
    sums: np.ndarray,
    places: np.ndarray,
    source: View,
    decoding: Decoding,
    rows: Blending,
    columns: Blending,
    target: View,
    first_channel: int,
    finishing: Finishing,
) -> None:
    """A bilinear resize."""
    for image in range(target.batch):
        for y in range(target.height):
            for x in range(0, target.width, PART):
                pixels = min(PART, target.width - x)
                for pixel in range(pixels):
                    places[pixel] = _address(target, image, y, x + pixel)
                for done in range(0, target.channels, LANES):
                    count = target.channels - done
                    codes = _address(source, image, 0, 0) + done * decoding.size
                    blend_column(sums, codes, source, y, x, pixels, count, decoding, rows, columns)
                    finish_column(
                        sums, 0, LANES, pixels, np.int64(places.ctypes.data),
                        done * finishing.size, first_channel + done, count, finishing,
                    )  # fmt: skip


@EntryPoint
def look_up(table: np.ndarray, source: View, size: int, target: View) -> None:
    for image in range(target.batch):
        for y in range(target.height):
            for x in range(target.width):
                codes, results = _address(source, image, y, x), _address(target, image, y, x)
                translate(table, codes, size, results, target.channels)
