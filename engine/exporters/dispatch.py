"""Finding the function that writes a layer."""

from collections.abc import Callable
from typing import Any, get_args, get_type_hints

Writer = Callable[[Any, Any], Any]


def by_layer_class(*writers: Writer) -> dict[type, Writer]:
    """Each writer's annotation of `layer` says which classes it takes."""
    taken = {writer: get_type_hints(writer)["layer"] for writer in writers}
    return {cls: writer for writer, kinds in taken.items() for cls in get_args(kinds) or [kinds]}
