"""An int8 Tengine model for its NVDLA back end."""

from engine.exporters.bundle import Bundle
from engine.exporters.source import Source
from engine.exporters.tmfile.exporter import tmfile_of

__all__ = ["bundle", "tmfile_of"]

_README = """
`{file}` is an int8 model for Tengine's NVDLA back end, which Tengine calls OpenDLA. Its inputs and
outputs keep their names and shapes. They are int8, with the scales that the file states.

1. Build Tengine with `-DTENGINE_ENABLE_OPENDLA=ON -DTENGINE_ONLINE_REPORT=OFF`.
2. In your program, give the context the device `OPENDLA`, load the file with
   `create_graph(context, "tengine", "{file}")`, and run it in `TENGINE_MODE_INT8`.

This route has not been tested on a board, so check the first results.
"""


def bundle(source: Source) -> Bundle:
    model, _ = source.float_model("tmfile")
    file = f"{source.name}.tmfile"
    return Bundle({file: tmfile_of(model, source.network)}, _README.format(file=file))
