"""The models and data sets that are kept outside the repository, for tests that can use them."""

import json
import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("NPU_STUDIO_SHARED", Path(__file__).parents[2] / "shared"))

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the shared data is absent: set NPU_STUDIO_SHARED to its folder"
)


def zoo(*formats):
    """The `model.json` of each zoo model in these formats, with its folder under "folder"."""
    return [
        {**json.loads(card.read_text(encoding="utf-8")), "folder": card.parent}
        for format in formats
        for card in sorted((SHARED / "zoo" / format).glob("*/model.json"))
    ]
