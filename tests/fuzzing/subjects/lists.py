"""Lists of samples and labels, mean files, feature maps, scale tables and ground truth."""

from tests.fuzzing.subjects._typed import damaged
from tests.typed_files import TYPED

NAMES = (
    "images.txt", "images.csv", "labels.txt", "mean.txt", "maps.txt", "scales.json",
    "tensorrt.cache", "tengine.table", "classes.csv", "pairs.txt", "boxes.txt", "coco.json",
)  # fmt: skip


def case(rng, folder):
    name = rng.choice(NAMES)
    TYPED[name].read(damaged(rng, folder, name))
