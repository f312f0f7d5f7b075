"""A target file: what a chip can run, and in which arithmetic."""

import tomllib
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.config.job import Scheme
from engine.errors import InputError
from engine.files import read_text

Evidence = Literal["verified", "published", "assumed"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class LayerSupport(_Table):
    evidence: Evidence


class Target(_Table):
    version: Literal[1]
    name: str
    title: str
    description: str
    arithmetic: str
    precisions: tuple[Literal[8, 16], ...]
    schemes: tuple[Scheme, ...]  # the first is the default
    reads_marks: bool = False
    layers: dict[str, LayerSupport]


def read_target(path: Path) -> Target:
    try:
        return Target.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}", path) from None
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError("; ".join(problems), path) from None


@cache
def builtin_targets() -> dict[str, Target]:
    folder = Path(str(resources.files("resources") / "targets"))
    return {path.stem: read_target(path) for path in sorted(folder.glob("*.toml"))}


def find_target(name: str | Path, toolchain: str | None = None) -> Target:
    """A built-in target by name, or the user's own by the path of its file."""
    if target := builtin_targets().get(str(name).lower()):
        return target
    if Path(name).suffix.lower() == ".toml":
        return read_target(Path(name))
    raise InputError(
        f"unknown target '{name}': use {', '.join(builtin_targets())}, or a target's .toml file"
    )
