"""The entry point. Qt is loaded only when a window is wanted."""

import os
import sys
from pathlib import Path

from engine import InputError, cli

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def _open_window(project: Path | None) -> int:
    # Without this check Qt would abort the process.
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        raise InputError("there is no display for the window: use `npu-studio run PROJECT`")
    try:
        from studio.app import main as run_window
    except ImportError as error:
        raise InputError(f"the window cannot start: {error}. See docs/install.md") from None
    return run_window(project)


def main() -> None:
    cli.main(_open_window)


if __name__ == "__main__":
    main()
