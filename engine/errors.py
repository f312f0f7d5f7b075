"""The one exception that users are meant to see."""

from pathlib import Path


class InputError(Exception):
    """Something is wrong with a user's file or setting. The message says where, and what to do."""

    def __init__(
        self,
        message: str,
        file: Path | str | None = None,
        line: int | None = None,
        layer: str | None = None,
    ) -> None:
        super().__init__(message, file, line, layer)
        self.message = message
        self.file = None if file is None else Path(file)
        self.line = line
        self.layer = layer

    def __str__(self) -> str:
        parts = []
        if self.file is not None:
            parts.append(f"{self.file}:{self.line}" if self.line else str(self.file))
        if self.layer is not None:
            parts.append(f"layer '{self.layer}'")
        return ": ".join([*parts, self.message])
