"""The base of everything that a compiled file stores."""

import msgspec


class Record(msgspec.Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    """Immutable data. The class name is its tag in the file, so renaming one changes the format."""
