"""Applying fixes to a job."""

from collections.abc import Iterable
from typing import Any

from engine.analysis.diagnosis.finding import Fix
from engine.config.feed import Feed
from engine.config.fields import check_value, split_key
from engine.config.job import Job


def fixed_values(job: Job, fixes: Iterable[Fix]) -> dict[str, Any]:
    """The whole new value of each setting that the fixes name."""
    values: dict[str, Any] = {}
    for fix in fixes:
        for key, given in fix.settings.items():
            if isinstance(given, str):
                values[key] = check_value(key, given)
            else:
                values[key] = tuple(dict.fromkeys((*values.get(key, getattr(job, key)), *given)))
    return values


def fixed_job(job: Job, fixes: Iterable[Fix]) -> Job:
    for key, value in fixed_values(job, fixes).items():
        match split_key(key):
            case ("inputs", name, own):
                feed = job.inputs.get(name, Feed()).model_copy(update={own: value})
                job = job.model_copy(update={"inputs": job.inputs | {name: feed}})
            case _:
                job = job.model_copy(update={key: value})
    return job


def feed_key(job: Job, input_name: str, key: str) -> str:
    """The key under which a setting of one input takes effect."""
    return f"inputs.{input_name}.{key}" if job.inputs else key
