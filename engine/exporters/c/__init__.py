"""A network as C99: generated tables for the kernels in `runtime/`.

`scope.py` decides what is held, `arena.py` places it, `kernels.py` states each layer in a
`Listing`, and `sources.py` fills the templates.
"""

from engine.exporters.bundle import Bundle
from engine.exporters.c.sources import Sources
from engine.exporters.source import Source


def bundle(source: Source) -> Bundle:
    sources = Sources(source, "c", __name__)
    files = sources.library() | {name: sources.render(name) for name in ("main.c", "Makefile")}
    return Bundle(files, sources.render("README.md"), sources.scope.output_names)
