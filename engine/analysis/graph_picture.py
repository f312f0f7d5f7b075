"""A network's outline as an SVG picture."""

from engine.analysis.diagram import Box, Outline

_FILLS = {"input": "#e8e8e8", "output": "#e8e8e8", "npu": "#d6e6fa", "cpu": "#fbe3c4"}
_LONGEST_LINE = 120


def graph_picture(outline: Outline) -> bytes:
    import pygraphviz

    # The limit bounds the time spent on straightening large graphs.
    graph = pygraphviz.AGraph(name="network", directed=True, strict=False, nslimit=20)
    graph.node_attr.update(shape="box", style="filled,rounded", fontname="sans-serif", fontsize=11)
    graph.edge_attr.update(fontname="sans-serif", fontsize=9, arrowsize=0.6)
    for index, box in enumerate(outline.boxes):
        graph.add_node(index, label=_label(box), fillcolor=_FILLS.get(box.role, "white"))
    for arrow in outline.arrows:
        graph.add_edge(arrow.start, arrow.end, label=" " + "x".join(map(str, arrow.shape or ())))
    return bytes(graph.draw(format="svg", prog="dot"))


def _label(box: Box) -> str:
    """Each line ends in Graphviz's line break, so no name can pass for its <markup>."""
    kind = f"{box.kind} {box.detail}".strip() + " (CPU)" * (box.role == "cpu")
    return "".join(f"{_escaped(line)}\\n" for line in (box.name, kind))


def _escaped(text: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in text[:_LONGEST_LINE])
    return printable.replace("\\", "\\\\").replace("&", "&amp;").replace('"', "&quot;")
