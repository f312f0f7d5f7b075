"""Declaring a setting. Its title and help are what forms and docs show."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

MODEL, SAMPLES, PREPROCESSING, QUANTIZATION, RESULTS, OUTPUT = GROUPS = (
    "Model",
    "Samples",
    "Preprocessing",
    "Quantization",
    "Results",
    "Output",
)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


def setting(
    default: Any,
    group: str,
    title: str,
    help: str,
    form: dict[str, Any] | None = None,
    **limits: Any,
) -> Any:
    """`form` adds what a type cannot say: labels of choices, a picker's kind and patterns."""
    extra = {"group": group, **(form or {})}
    return Field(default, title=title, description=help, json_schema_extra=extra, **limits)
