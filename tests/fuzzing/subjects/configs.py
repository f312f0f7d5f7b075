"""Vendor configs, and TIDL's lists and descriptions: opened, edited and saved."""

from engine.config.vendor import VendorConfig
from tests.fuzzing.mutators import TEXTS, mutate_tokens
from tests.fuzzing.subjects._typed import damaged
from tests.typed_files import TYPED

CONFIGS = ("nnie.cfg", "import.txt", "inference.txt", "options.yaml")
OTHERS = ("config_list.txt", "yolo.prototxt", "ssd.prototxt", "ranges.prototxt")


def case(rng, folder):
    name = rng.choice(CONFIGS * 3 + OTHERS)
    path = damaged(rng, folder, name)
    if name in CONFIGS and rng.random() < 0.5:
        config = VendorConfig.read(path)
        value = rng.choice((*TEXTS, "1", "200", "..", "/", mutate_tokens(rng, "1 2 3")))
        config.set_value(rng.choice(config.dialect.fields).key, value, rng.choice((0, 0, 1)))
        config.save()
    TYPED[name].read(path)
