"""Colours for one line of a prototxt or a config. No token of theirs spans lines."""

from collections.abc import Iterator

from PySide6.QtCore import QRegularExpression

from studio import theme

# NNIE writes [key] value, TIDL key = value, and a prototxt or YAML key: value.
_TOKEN = QRegularExpression(
    r"""(?<comment>\#.*)
      | (?<key>^\s*\[\w+\] | (?:"[^"]*"|'[^']*')(?=\s*:) | \b[A-Za-z_]\w*(?=\s*(?:=|:(?![/\\]))))
      | (?<block>\b[A-Za-z_]\w*(?=\s*\{))
      | (?<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
      | (?<number>(?<![\w./\\-])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w./\\])
          | \b(?:[Tt]rue|[Ff]alse)\b)""",
    QRegularExpression.PatternOption.ExtendedPatternSyntaxOption,
)
LONGEST = 2000  # characters of a line that are coloured


def tokens(line: str) -> Iterator[tuple[int, int, str]]:
    """Start, length and kind of each, in the UTF-16 units that Qt counts."""
    kinds = _TOKEN.namedCaptureGroups()
    matches = _TOKEN.globalMatch(line[:LONGEST])
    while matches.hasNext():
        match = matches.next()
        yield match.capturedStart(), match.capturedLength(), kinds[match.lastCapturedIndex()]


def ink(kind: str) -> str:
    colors = theme.colors
    return {
        "comment": colors.faint,
        "key": colors.reference,
        "block": colors.muted,
        "string": colors.quantized,
        "number": colors.warning,
    }[kind]
