"""Prints the table of settings in docs/projects.md: python -m engine.config.reference"""

from engine.config.fields import JOB_FIELDS, format_value
from engine.config.job import Feed


def settings_table() -> str:
    rows = ["| Key | Takes | Default | Per input | Meaning |", "|---|---|---|---|---|"]
    for spec in JOB_FIELDS:
        default = "required" if spec.required else format_value(spec.key, spec.default)
        per_input = "yes" if spec.key in Feed.model_fields else ""
        rows.append(f"| `{spec.key}` | {spec.allowed} | {default} | {per_input} | {spec.help} |")
    return "\n".join(rows)


if __name__ == "__main__":
    print(settings_table())
