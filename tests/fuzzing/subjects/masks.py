"""Ground-truth masks: PNG files, and COCO's outlines, which native code paints."""

import io
import json

import numpy as np
from PIL import Image

from engine.evaluation.truth.coco import CocoFile
from engine.evaluation.truth.masks import MaskFile, Outlines
from tests.fuzzing.mutators import mutate_bytes, mutate_fields
from tests.typed_files import ITEMS

SHAPE = (6, 8)


def case(rng, folder):
    if rng.random() < 0.2:
        picture = Image.fromarray(np.eye(*SHAPE, dtype=np.uint8))
        picture.convert(rng.choice(("L", "P", "RGB", "I;16"))).save(stream := io.BytesIO(), "PNG")
        assert MaskFile("mask", mutate_bytes(rng, stream.getvalue())).paint(SHAPE).shape == SHAPE
        return
    packed = rng.choice((b"7d0e0", mutate_bytes(rng, b"7d0e0"))).decode("latin_1")
    outlines = ([[1.0, 1.0, 6.5, 1.0, 4.0, 5.0]], _runs([7, 20, 21]), _runs(packed))
    found = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 4]}
    found["segmentation"] = mutate_fields(rng, rng.choice(outlines))
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "height": 6, "width": 8}],
        "categories": [{"id": 1, "name": "dog"}],
        "annotations": [found],
    }
    path = folder / "coco.json"
    path.write_text(json.dumps(mutate_fields(rng, coco) if rng.random() < 0.2 else coco), "utf-8")
    file = CocoFile(path, ITEMS, outlines=True)
    for place in file.pictures:
        assert Outlines.of(file, place, {1: 1}).paint(SHAPE).shape == SHAPE


def _runs(counts):
    return {"counts": counts, "size": list(SHAPE)}
