"""Likely causes of a divergence. One is named only if undoing it makes the two sides agree."""

from collections.abc import Iterator

import numpy as np

from engine.analysis.dumps.findings import DIVERGES_DB
from engine.analysis.dumps.measuring import Reading, error_of

_FEWEST_TO_FIT = 8
_SAME_PICTURE = 0.9  # a correlation


def explain(reading: Reading, is_input: bool, channels_last: bool = False) -> str:
    board, simulated = (_planes(side, channels_last) for side in reading[:2])
    if not np.isfinite(board).all():
        return "The dump holds NaN or infinity."
    if board.size > 1 and np.ptp(board) == 0:
        return f"Every value in the dump is {board.flat[0]:g}: the layer may not have run."
    for cause, undone in _arrangements(board, channels_last):
        if cause and _agree(simulated, undone):
            return cause
    for cause, undone in _arrangements(board, channels_last):
        if levels := _other_levels(undone, simulated, is_input):
            return f"{cause} {levels}".strip()
    if not is_input:
        return _confined(board, simulated)
    if likeness(reading, channels_last) > _SAME_PICTURE:
        return "It looks like the same picture, resized, cropped or colour-converted otherwise."
    return "It looks like another sample: put the board's picture among the job's samples."


def likeness(reading: Reading, channels_last: bool = False) -> float:
    """A correlation that no mean, scale, channel order or layout lowers."""
    board, simulated = (_planes(side, channels_last) for side in reading[:2])
    if not np.isfinite(board).all():
        return 0.0
    axis = (1, 2) if board[0].size >= _FEWEST_TO_FIT else None

    def centred(values: np.ndarray) -> np.ndarray:
        return values - values.mean(axis, keepdims=True)

    target, ways = centred(simulated), _arrangements(board, channels_last)
    return max(error_of(target, centred(undone)).cosine for _, undone in ways) * bool(target.any())


def _planes(values: np.ndarray, channels_last: bool) -> np.ndarray:
    """Channels, height and width. A vector is a channel for each value."""
    values = values.astype(np.float64)
    if values.ndim < 3:
        return values.reshape(-1, 1, 1)
    planes = values.reshape(-1, *values.shape[-2:])
    return planes.transpose(2, 0, 1) if channels_last else planes


def _arrangements(board: np.ndarray, channels_last: bool) -> Iterator[tuple[str, np.ndarray]]:
    channels, height, width = board.shape
    layouts = [("", board)]
    if channels > 1 and height * width > 1 and channels_last:
        planar = board.transpose(1, 2, 0).reshape(board.shape)
        layouts.append(("The layout is transposed: the dump is CHW, and the layer is HWC.", planar))
    elif channels > 1 and height * width > 1:
        packed = board.reshape(height, width, channels).transpose(2, 0, 1)
        layouts.append(("The layout is transposed: the dump is HWC, and the layer is CHW.", packed))
    if height > 1 and width > 1:
        turned = board.reshape(channels, width, height).transpose(0, 2, 1)
        layouts.append(("The layout is transposed: height and width are swapped.", turned))
    for cause, values in layouts:
        yield cause, values
        if channels == 3 and height * width > 1:
            yield f"{cause} The channel order is reversed: RGB against BGR.".strip(), values[::-1]


def _agree(simulated: np.ndarray, board: np.ndarray) -> bool:
    return error_of(simulated, board).sqnr_db >= DIVERGES_DB


def _other_levels(board: np.ndarray, simulated: np.ndarray, is_input: bool) -> str:
    """Whether the dump is the simulated tensor times a gain plus an offset."""
    by_channel = is_input and len(board) <= 4 and board[0].size >= _FEWEST_TO_FIT
    if board.size < _FEWEST_TO_FIT:
        return ""
    axis = (1, 2) if by_channel else None
    centres = [side.mean(axis, keepdims=True) for side in (board, simulated)]
    varying, own = board - centres[0], simulated - centres[1]
    power = (own * own).sum(axis, keepdims=True)
    gain = (varying * own).sum(axis, keepdims=True) / np.maximum(power, 1e-300)
    if (gain <= 0).any() or not _agree(own, varying / gain):
        return ""
    offset, causes = centres[0] / gain - centres[1], []
    if np.abs(gain - 1).max() > 0.03:
        subject = "The scale differs: the" if is_input else "The"
        causes.append(f"{subject} dump is {_figures(gain)} times the simulated values.")
    if np.abs(offset).max() > 0.03 * simulated.std():
        subject = "The mean differs: the" if is_input else "The"
        causes.append(f"{subject} dump is offset by {_figures(offset)}, in the simulator's units.")
    return " ".join(causes)


def _figures(values: np.ndarray) -> str:
    texts = [f"{value:.3g}" for value in values.ravel()]
    return texts[0] if len(set(texts)) == 1 else ", ".join(texts)


def _confined(board: np.ndarray, simulated: np.ndarray) -> str:
    """Whether the error keeps to the largest values, a few channels or the border."""
    if board.size < _FEWEST_TO_FIT:
        return ""
    at_ends = max(np.mean(board == board.max()), np.mean(board == board.min()))
    if at_ends > 0.02 and _agree(np.clip(simulated, board.min(), board.max()), board):
        return f"The dump is clipped to the range from {board.min():.4g} to {board.max():.4g}."
    if board[0].size == 1:
        return ""
    noise = (board - simulated) ** 2
    shares = noise.sum((1, 2)) / noise.sum()
    worst = np.flatnonzero(shares > 0.05)
    if 0 < len(worst) <= len(board) // 4 and shares[worst].sum() > 0.95:
        channels = f"channel{'s' * (len(worst) > 1)} {', '.join(map(str, worst))}"
        return f"Nearly all of the error is in {channels}."
    if min(board.shape[1:]) > 4 and noise[:, 1:-1, 1:-1].sum() < 0.02 * noise.sum():
        return "Nearly all of the error is on the border: the padding may differ."
    return ""
