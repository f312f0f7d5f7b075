"""What a release promises, read from the code: as reference pages, and as a list that tests pin."""

from pathlib import Path

from scripts.surface import commands, json_keys, python_api, settings

ROOT = Path(__file__).resolve().parents[2]
PROMISES = ROOT / "tests" / "public_surface.txt"
PAGES = {
    ROOT / "docs" / "api.md": python_api.reference,
    ROOT / "docs" / "commands.md": commands.reference,
    ROOT / "docs" / "json.md": json_keys.reference,
}
_MARK = "<!-- The rest is written by python -m scripts.surface -->\n"


def current_promises() -> set[str]:
    """One fact on each line, so that a compatible change only adds lines."""
    return {
        line for part in (python_api, commands, json_keys, settings) for line in part.promises()
    }


def stored_promises() -> set[str]:
    return set(PROMISES.read_text("utf-8").splitlines())


def current_page(path: Path) -> str:
    introduction = path.read_text("utf-8").partition(_MARK)[0]
    return introduction + _MARK + "".join(f"\n{block}\n" for block in PAGES[path]())
