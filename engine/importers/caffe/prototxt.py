"""Protobuf's text format, parsed without a schema and with the position of every value."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError
from engine.files import read_typed_file
from engine.graph.limits import MAX_NESTING

MAX_PROTOTXT_BYTES = 4 * 2**20

_TOKEN = re.compile(
    r"""(?P<newline>\r\n?|\n)
      | (?P<blank>[^\S\r\n]+|\#[^\r\n]*)
      | (?P<string>"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+')
      | (?P<word>[A-Za-z0-9_.+-]+)
      | (?P<mark>[{}<>\[\]:,;])
      | (?P<stray>.)""",
    re.VERBOSE,
)
_CLOSERS = {"{": "}", "<": ">"}


@dataclass(frozen=True)
class Scalar:
    text: str  # without quotes, and with escapes resolved
    quoted: bool
    span: tuple[int, int]  # where it stands in the parsed text, quotes excluded


@dataclass(frozen=True)
class Field:
    name: str
    value: "Scalar | Message"
    line: int


Message = tuple[Field, ...]  # in file order; a repeated field appears once per value


def read_prototxt(path: Path) -> Message:
    """Parse a file. Spans index `read_typed_file(path).content`."""
    return parse_prototxt(read_typed_file(path, MAX_PROTOTXT_BYTES).content, path)


def parse_prototxt(text: str, path: Path) -> Message:
    if len(text) > MAX_PROTOTXT_BYTES:  # as an editor may hold
        raise InputError(f"the file is larger than the limit of {MAX_PROTOTXT_BYTES:,} bytes", path)
    return _Parser(text, path).message(None, 0)


class _Token(NamedTuple):
    kind: str
    text: str
    line: int
    start: int

    def __str__(self) -> str:
        return "the end of the file" if self.kind == "end" else repr(self.text[:40])


def _tokens(text: str, path: Path) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        kind, found = str(match.lastgroup), match.group()
        if kind == "newline":
            line += 1
        elif kind == "stray":
            if found in "\"'":
                raise InputError("a quotation mark is not closed on this line", path, line)
            raise InputError(f"the character {found!r} has no place in a prototxt", path, line)
        elif kind != "blank":
            yield _Token(kind, found, line, match.start())
    yield _Token("end", "", line, len(text))


class _Parser:
    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self.tokens = _tokens(text, path)
        self.ahead = next(self.tokens)

    def take(self) -> _Token:
        token = self.ahead
        self.ahead = next(self.tokens, token)
        return token

    def accept(self, *marks: str) -> bool:
        found = self.ahead.text in marks
        if found:
            self.take()
        return found

    def expected(self, what: str) -> InputError:
        return InputError(f"expected {what}, but found {self.ahead}", self.path, self.ahead.line)

    def message(self, opener: _Token | None, depth: int) -> Message:
        fields: list[Field] = []
        while not (opener and self.accept(_CLOSERS[opener.text])):
            if self.ahead.kind == "end":
                if opener:
                    raise InputError(f"this {opener} is never closed", self.path, opener.line)
                break
            fields += self.fields(depth)
            self.accept(",", ";")
        return tuple(fields)

    def fields(self, depth: int) -> list[Field]:
        """One `name: value`, `name { ... }` or `name: [value, ...]`."""
        if self.ahead.kind != "word":
            raise self.expected("the name of a field")
        name = self.take()
        if not self.accept(":") and self.ahead.text not in _CLOSERS:
            raise self.expected(f"':' or '{{' after {name}")
        if not self.accept("["):
            return [Field(name.text, self.value(depth), name.line)]
        fields: list[Field] = []
        while not self.accept("]"):
            if fields and not self.accept(","):
                raise self.expected("',' or ']'")
            fields.append(Field(name.text, self.value(depth), name.line))
        return fields

    def value(self, depth: int) -> Scalar | Message:
        if self.ahead.text in _CLOSERS:
            if depth == MAX_NESTING:
                problem = f"blocks are nested deeper than the limit of {MAX_NESTING}"
                raise InputError(problem, self.path, self.ahead.line)
            return self.message(self.take(), depth + 1)
        if self.ahead.kind == "word":
            word = self.take()
            return Scalar(word.text, False, (word.start, word.start + len(word.text)))
        parts = []
        while self.ahead.kind == "string":  # neighbouring strings join, as in C
            parts.append(self.take())
        if not parts:
            raise self.expected("a value")
        text = "".join(_unescaped(part.text[1:-1]) for part in parts)
        return Scalar(text, True, (parts[0].start + 1, parts[-1].start + len(parts[-1].text) - 1))


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    # Only C's escapes are resolved, so that the backslashes of a Windows path do no harm.
    escapes = rb"\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|[abfnrtv\\'\"])"
    data = re.sub(
        escapes, lambda m: codecs.decode(m[0], "unicode_escape").encode("latin_1"), text.encode()
    )
    return data.decode(errors="replace")
