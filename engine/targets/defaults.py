"""The target and the toolchain that a model gets when the user names none."""

from pathlib import Path

from engine.targets.target import Target, find_target

# By the ending of a model file's name: the formats that belong to one vendor's flow.
_FLOWS = {".tmfile": ("nvdla-small", "tengine")}


def target_for(model: Path, name: str | None, toolchain: str | None, usual: str = "int8") -> Target:
    own_target, own_toolchain = _FLOWS.get(model.suffix.lower(), (usual, None))
    target = find_target(name or own_target, toolchain)
    if toolchain is None and own_toolchain in target.toolchains:
        return find_target(name or own_target, own_toolchain)
    return target
