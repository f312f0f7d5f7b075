"""What is stored of one run. Field names are the keys of its JSON file."""

from datetime import datetime

from msgspec import Struct

from engine.analysis.diagram import Outline
from engine.analysis.report import Report

VERSION = 1


class Fingerprint(Struct, frozen=True, array_like=True):
    """A file, or the list of a folder's samples."""

    setting: str  # the one that led to it
    path: str
    size: int  # bytes, or a folder's number of samples
    modified_ns: int | None  # None for a folder
    checksum: int | None  # None for a file too large to read through


class RunRecord(Struct, frozen=True, kw_only=True):
    version: int
    number: int  # counts a job's runs from 1
    time: datetime
    origin: str  # the folder that the paths of settings and files started from
    settings: dict[str, str]  # as they are typed; those left at their defaults are absent
    files: tuple[Fingerprint, ...]
    report: Report
    outline: Outline
