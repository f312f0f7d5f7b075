"""From a network's outputs to what they say about a picture."""

from collections.abc import Mapping

import numpy as np

from engine.errors import InputError
from engine.net.decoding import Decoding
from engine.vision.answers import Answer, Classes, Embedding
from engine.vision.decoding.boxes import detections
from engine.vision.decoding.maps import mask, picture
from engine.vision.placement import Placement
from engine.vision.samples import Sample


def answers_of(
    decoding: Decoding, outputs: Mapping[str, np.ndarray], sample: Sample
) -> list[Answer]:
    """One for each item of the sample, or none if the task is "tensors"."""
    if decoding.task == "tensors":
        return []
    placements = sample.placements or (None,) * len(sample.items)
    return [
        decode(decoding, outputs, placement, row, sample.batch)
        for row, placement in enumerate(placements)
    ]


def decode(
    decoding: Decoding,
    outputs: Mapping[str, np.ndarray],
    placement: Placement | None = None,
    row: int = 0,
    batch: int = 1,
) -> Answer:
    """The answer for one row of a batch. Without a placement the picture is the input itself."""
    placement = placement or Placement.whole(*decoding.size)
    if decoding.box_form == "detection_output":
        rows = outputs[decoding.outputs[0]].reshape(-1, 7)
        return detections(decoding, {decoding.outputs[0]: rows[rows[:, 0] == row]}, placement)
    tensors = {
        name: _upright(outputs[name], row, batch, name in decoding.channels_last, placement)
        for name in decoding.outputs
    }
    if decoding.task == "detection":
        return detections(decoding, tensors, placement)
    (values,) = tensors.values()
    if decoding.task == "segmentation":
        return mask(decoding, values, placement)
    if decoding.task == "picture":
        return picture(decoding, values)
    if decoding.task == "embedding":
        return Embedding(values.ravel() / (np.linalg.norm(values.ravel()) or 1))
    if decoding.label_offset >= values.size:
        raise InputError(
            f"label_offset is {decoding.label_offset}, which leaves none of the {values.size} "
            f"classes of '{decoding.outputs[0]}'"
        )
    return Classes(values.ravel()[decoding.label_offset :])


def _upright(
    tensor: np.ndarray, row: int, batch: int, channels_last: bool, placement: Placement
) -> np.ndarray:
    """One row's finite values without a batch axis. A map comes as CHW, the picture's way up."""
    values = tensor if batch == 1 else tensor.reshape(batch, -1)[row].reshape(tensor.shape[1:])
    if batch == 1 and values.ndim > 2 and len(values) == 1:
        values = values[0]
    if channels_last:
        values = values.transpose(2, 0, 1)
    if placement.transposed and values.ndim == 3:
        values = values.swapaxes(1, 2)
    return np.nan_to_num(values.astype(np.float32, copy=False))
