"""Results that only the command line has. Field names are the keys of their JSON."""

from datetime import datetime

from msgspec import Struct


class NewProject(Struct, frozen=True):
    project: str  # its folder


class Stub(Struct, frozen=True):
    path: str


class Heads(Struct, frozen=True, rename="camel"):
    """The two keys to put into a TIDL import config, as TI spells them."""

    meta_arch_type: int
    meta_layers_names_list: str


class TargetEntry(Struct, frozen=True):
    name: str
    title: str
    description: str
    arithmetic: str
    precisions: tuple[int, ...]


class RunEntry(Struct, frozen=True):
    number: int
    time: datetime
    target: str
    sqnr_db: float | None  # of the worst output
    top1: float | None
    agreement: float | None
    latency_ms: float | None
    settings: dict[str, str]
    changed_since: tuple[str, ...]


class JobChange(Struct, frozen=True):
    job: str  # the copy, the new name, or the job that is gone
    jobs: tuple[str, ...]  # all that the project has now


class PreparedData(Struct, frozen=True):
    path: str
    pictures: int
    means: tuple[float, ...]  # of each channel, where a mean file was made
