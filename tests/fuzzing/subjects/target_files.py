"""Target files: a short one that extends another, and whole ones."""

from importlib import resources

from engine.targets.target import read_target
from tests.fuzzing.subjects._typed import damaged

BUILT_IN = sorted((resources.files("resources") / "targets").glob("*.toml"))


def case(rng, folder):
    text = rng.choice(BUILT_IN).read_text("utf-8") if rng.random() < 0.7 else None
    target = read_target(damaged(rng, folder, "chip.toml", text))
    for toolchain in target.toolchains:
        read_target(folder / "chip.toml", toolchain)
