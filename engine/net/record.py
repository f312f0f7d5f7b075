"""The base of everything that a compiled file stores, and the ranges of its numbers."""

from typing import Annotated

import msgspec
from msgspec import Meta

# Reading a file holds these ranges.
Count = Annotated[int, Meta(gt=0, lt=2**31)]
Size = Annotated[int, Meta(ge=0, lt=2**31)]
Int32 = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
MAX_AXES = 32
Sizes = Annotated[tuple[Size, ...], Meta(max_length=MAX_AXES)]
# An axis whose size depends on the data is -1.
StoredShape = Annotated[
    tuple[Annotated[int, Meta(ge=-1, lt=2**31)], ...], Meta(max_length=MAX_AXES)
]


class Record(msgspec.Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    """Immutable data. The class name is its tag in the file, so renaming one changes the format."""
