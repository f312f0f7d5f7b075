"""Whatever a page points to exists: pages, headings, source files, commands and settings."""

import re

import click
import pytest

from engine.config.fields import SETTING_KEYS
from engine.config.vendor import DIALECTS
from scripts.surface.commands import contexts
from tests.docs.pages import EXAMPLES, MANUAL, ROOT

PAGES = {page.path: page for page in MANUAL + EXAMPLES}
COMMANDS = {tuple(context.command_path.split()): context for context in contexts()}
KEYS = {*SETTING_KEYS, *(key.key for dialect in DIALECTS.values() for key in dialect.fields)}
FOLDERS = "engine|studio|scripts|tests|benchmarks|resources|projects_examples"
SOURCE = re.compile(rf"({FOLDERS})/[\w./-]*")


def linked(page):
    for link in page.links:
        if not link.startswith("https://"):
            path, _, anchor = link.partition("#")
            yield link, (page.path.parent / path).resolve() if path else page.path, anchor


def commands_of(page):
    inline = [span.split() for span in page.spans if span.startswith(("npu-studio ", "python"))]
    return inline + [words for block in page.blocks for words in block.commands()]


def test_links_lead_somewhere():
    broken = [
        (page, link)
        for page in PAGES.values()
        for link, path, anchor in linked(page)
        if not path.exists() or (anchor and anchor not in PAGES[path].anchors)
    ]
    assert broken == []


def test_every_page_and_picture_is_linked():
    reached = {path for page in MANUAL for _, path, _ in linked(page) if path != page.path}
    assert {*ROOT.glob("docs/*.md"), *ROOT.glob("docs/images/*")} - reached == set()


def test_files_and_modules_that_are_named_exist():
    missing = []
    for page in PAGES.values():
        commands = commands_of(page)
        modules = [words[2] for words in commands if words[1:2] == ["-m"] and words[0] != "pytest"]
        words = [*page.spans, *(w for each in commands for w in each)]
        for name in (*words, *(module.replace(".", "/") for module in modules)):
            is_path = SOURCE.fullmatch(name) and "NAME" not in name
            if is_path and not ((ROOT / name).exists() or (ROOT / f"{name}.py").exists()):
                missing.append((page, name))
    assert missing == []


def faults_of(words):
    """Also of a synopsis, with its brackets and its words in capitals."""
    words = [word.strip("[]") for word in words]
    context = next(COMMANDS[key] for n in (3, 2, 1) if (key := tuple(words[:n])) in COMMANDS)
    flags = {flag for param in context.command.get_params(context) for flag in param.opts}
    if isinstance(context.command, click.Group):
        return words[1:2] if len(words) > 2 and words[1].islower() else []
    faults = []
    for word, value in zip(words, [*words[1:], ""], strict=True):
        if word.startswith("--") and word not in flags and word[2:] not in {*KEYS, "key", "KEY"}:
            faults.append(word)
        key = value.partition("=")[0]
        if word == "--set" and key not in KEYS and not key.isupper():
            faults.append(key)
    return faults


def test_commands_options_and_settings_exist():
    lines = [(page, words) for page in PAGES.values() for words in commands_of(page)]
    ours = [(page, words) for page, words in lines if words[0] == "npu-studio"]
    assert len(ours) > 80
    assert [(page, words, faults_of(words)) for page, words in ours if faults_of(words)] == []


@pytest.mark.parametrize("line", ["rnu net.onnx", "run x --fast", "run x --set efort=best"])
def test_a_stale_command_would_be_found(line):
    assert faults_of(["npu-studio", *line.split()])


def test_the_architecture_names_every_package():
    named = {span.rstrip("/").split("/")[-1] for span in PAGES[ROOT / "docs/architecture.md"].spans}
    packages = [
        file.parent for top in ("engine", "studio") for file in ROOT.glob(f"{top}/*/__init__.py")
    ]
    assert {path.name for path in (*packages, *ROOT.glob("engine/[!_]*.py"))} - named == set()
