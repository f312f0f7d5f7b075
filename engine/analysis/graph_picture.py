"""A network's outline as an SVG picture."""

from xml.etree.ElementTree import Element, SubElement, tostring

from rich.cells import cell_len

from engine.analysis.diagram import Box, Outline
from engine.analysis.layout.sheet import sheet_of

_FILLS = {"input": "#e8e8e8", "output": "#e8e8e8", "npu": "#d6e6fa", "cpu": "#fbe3c4"}
_LONGEST_LINE = 120
_LETTER_WIDTH, _LINE_HEIGHT, _MARGIN = 7, 14, 6


def graph_picture(outline: Outline) -> bytes:
    shapes: dict[int, dict[str, None]] = {}
    for arrow in outline.arrows:
        shapes.setdefault(arrow.start, {})["x".join(map(str, arrow.shape or ()))] = None
    labels = [_label(box, ", ".join(shapes.get(i, ()))) for i, box in enumerate(outline.boxes)]
    sizes = tuple(map(_size, labels))
    layout = sheet_of(outline, sizes)

    width, height = (side + 2 * _MARGIN for side in layout.size)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=f"{width}", height=f"{height}")
    svg.set("viewBox", f"{-_MARGIN} {-_MARGIN} {width} {height}")
    svg.set("style", "font: 11px monospace; text-anchor: middle; background: white")
    tip = _add(
        svg, "marker", id="tip", refX=6, refY=3, markerWidth=6, markerHeight=6, orient="auto"
    )
    _add(tip, "path", d="M0,0L6,3L0,6z")
    for path in layout.paths:
        _add(svg, "path", d=path, fill="none", stroke="black", style="marker-end: url(#tip)")
    for box, lines, (w, h), (x, y) in zip(
        outline.boxes, labels, sizes, layout.centers, strict=True
    ):
        group = _add(svg, "g", transform=f"translate({x:.1f} {y - h / 2:.1f})")
        fill = _FILLS.get(box.role, "white")
        _add(group, "rect", x=-w / 2, width=w, height=h, rx=_MARGIN, fill=fill, stroke="black")
        for number, line in enumerate(lines, 1):
            _add(group, "text", y=number * _LINE_HEIGHT + _MARGIN / 2).text = line
    return bytes(tostring(svg, "utf-8", xml_declaration=True))


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})


def _label(box: Box, shapes: str) -> list[str]:
    kind = f"{box.kind} {box.detail}".strip() + " (CPU)" * (box.role == "cpu")
    lines = (line[:_LONGEST_LINE] for line in (box.name, kind, shapes) if line)
    return ["".join(c if c.isprintable() else " " for c in line) for line in lines]


def _size(lines: list[str]) -> tuple[int, int]:
    letters = max(map(cell_len, lines), default=0)  # a Chinese character counts as two
    return letters * _LETTER_WIDTH + 2 * _MARGIN, len(lines) * _LINE_HEIGHT + 2 * _MARGIN
