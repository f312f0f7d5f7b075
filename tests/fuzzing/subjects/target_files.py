"""Target files, short and whole. One that opens is used to check, compile and time a network."""

from importlib import resources

import tomlkit

from engine.net.hardware import Hardware
from engine.pipeline import profile_job
from engine.project import open_job
from engine.targets.target import read_target
from tests.fuzzing.mutators import other_value
from tests.fuzzing.subjects._typed import damaged
from tests.onnx_files import random_array, write_onnx

BUILT_IN = sorted((resources.files("resources") / "targets").glob("*.toml"))
GRAPH = """(float[1,3,8,8] x) => (float[1,4,3,3] y) {
    sums = Conv(x, w)
    y = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(sums)
}"""


def case(rng, folder):
    base, path = rng.choice(BUILT_IN), folder / "chip.toml"
    if (chance := rng.random()) < 0.3:
        keys = rng.sample(Hardware.__struct_fields__, rng.choice((1, 2, 4)))
        hardware = {key: other_value(rng, getattr(Hardware(), key)) for key in keys}
        path.write_text(tomlkit.dumps({"extends": base.stem, "hardware": hardware}), "utf-8")
    else:
        damaged(rng, folder, path.name, base.read_text("utf-8") if chance < 0.8 else None)
    toolchain = rng.choice(read_target(path).toolchains or [""])
    write_onnx(folder / "net.onnx", GRAPH, weights={"w": random_array(4, 3, 3, 3)})
    job = open_job(folder / "net.onnx", None, {"target": str(path), "toolchain": toolchain})
    profile_job(job, folder / "profile")
