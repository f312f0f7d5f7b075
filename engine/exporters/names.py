"""Users' names, made safe for C and for file systems, and kept apart."""

import re
from collections.abc import Callable, Iterable

_LONGEST = 56  # with a number, still within the 63 characters that C99 tells apart
_C_WORDS = re.compile(
    "auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if|"
    "inline|int|long|register|restrict|return|short|signed|sizeof|static|struct|switch|typedef|"
    "union|unsigned|void|volatile|while|asm|bool|true|false|main|NULL"
)
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.I)


def printable(text: str) -> str:
    """With escapes for line ends and other signs that would not show."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def safe_name(name: str) -> str:
    """A C identifier that is also a file's stem on every system."""
    plain = re.sub("[^A-Za-z0-9_]", "_", name).strip("_")[:_LONGEST] or "unnamed"
    is_taken = _C_WORDS.fullmatch(plain) or _WINDOWS_DEVICES.fullmatch(plain)
    return f"n_{plain}" if is_taken or plain[0].isdigit() else plain


class UniqueNames:
    """Hands out names that differ in more than letter case, which some file systems ignore."""

    def __init__(self, taken: Iterable[str] = (), spell: Callable[[str], str] = safe_name) -> None:
        self._taken = {name.casefold() for name in taken}
        self._spell = spell
        self._last_numbers: dict[str, int] = {}  # all Chinese names have one stem

    def new(self, name: str) -> str:
        stem = result = self._spell(name)
        number = self._last_numbers.get(stem, 1)
        while result.casefold() in self._taken:
            number += 1
            result = f"{stem}_{number}"
        self._last_numbers[stem] = number
        self._taken.add(result.casefold())
        return result


def safe_names(names: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """A safe name for each. Those that are safe already are served first, and so stay."""
    unique, listed = UniqueNames(taken), list(dict.fromkeys(names))
    given = {name: unique.new(name) for name in sorted(listed, key=lambda n: safe_name(n) != n)}
    return {name: given[name] for name in listed}
