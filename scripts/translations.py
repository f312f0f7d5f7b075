"""Bring the translations up to date with the source, and compile them.

python scripts/translations.py
"""

import ast
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

from engine.config.fields import CONFIG_FIELDS, JOB_FIELDS, FieldSpec
from engine.config.presets import PRESETS
from engine.config.vendor import Key
from engine.config.vendor.recognition import DIALECTS
from engine.evaluation.wording import AGREEMENT_TITLES, METRIC_TITLES, VERDICTS
from engine.examples import examples
from engine.exporters.formats import FORMATS
from engine.targets.target import builtin_targets

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "resources" / "translations"
ENGINE_CONTEXT = "Engine"
MEMORY_TITLES = ("DRAM arena", "DRAM constants")  # the other memories go by the chip's names
STAGE_ARGUMENT = {"announce": 0, "track": 1, "self._try": 0}


def _field_texts(spec: FieldSpec) -> Iterator[str]:
    yield from (spec.title, spec.help, spec.group)
    yield from (label for value, label in spec.choices if label != value)
    if isinstance(spec, Key) and spec.when:
        yield spec.when.words


def _stages(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if not isinstance(node, ast.Call):
            continue
        place = STAGE_ARGUMENT.get(ast.unparse(node.func).removeprefix("events."))
        if place is not None and isinstance(stage := node.args[place], ast.Constant):
            yield str(stage.value)


def engine_texts() -> list[str]:
    """What the window shows of the engine's tables, where lupdate finds nothing."""
    texts = [*MEMORY_TITLES, *(preset.title for preset in PRESETS)]
    texts += [*METRIC_TITLES.values(), *AGREEMENT_TITLES.values(), *VERDICTS.values()]
    for spec in (*JOB_FIELDS, *CONFIG_FIELDS):
        texts += _field_texts(spec)
    for dialect in DIALECTS.values():
        texts += [dialect.title, *(text for key in dialect.fields for text in _field_texts(key))]
    for example in examples():
        texts += [example.title, example.description]
    for target in builtin_targets().values():
        texts += [target.title, target.description]
    for format in FORMATS.values():
        texts += [format.title, format.summary]
    for file in (*_sources("engine"), *_sources("studio")):
        texts += _stages(file)
    return [text for text in dict.fromkeys(texts) if text]


def _sources(package: str) -> list[Path]:
    return sorted((ROOT / package).rglob("*.py"))


def _run(tool: str, *arguments: str | Path) -> None:
    program = shutil.which(tool, path=sysconfig.get_path("scripts")) or tool
    subprocess.run([program, *arguments], check=True)


def update(catalogue: Path) -> None:
    """Add new strings to a .ts file as unfinished, and drop those that are gone."""
    with tempfile.TemporaryDirectory() as scratch:
        tables, listing = Path(scratch, "tables.py"), Path(scratch, "sources.txt")
        calls = (
            f"QCoreApplication.translate({ENGINE_CONTEXT!r}, {text!r})\n" for text in engine_texts()
        )
        tables.write_text("".join(calls), "utf-8")
        listing.write_text("\n".join(map(str, (*_sources("studio"), tables))), "utf-8")
        options = "-locations", "none", "-no-obsolete", "-source-language", "en"
        _run("pyside6-lupdate", f"@{listing}", *options, "-ts", catalogue)


def main() -> None:
    for catalogue in sorted(FOLDER.glob("*.ts")):
        update(catalogue)
        _run("pyside6-lrelease", "-nounfinished", catalogue, "-qm", catalogue.with_suffix(".qm"))


if __name__ == "__main__":
    main()
