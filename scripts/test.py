"""Set up NPU Studio and run its tests. Arguments go to pytest."""

import os
import subprocess
import sys

import environment
import system_packages

XVFB = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1920x1200x24"]
PARALLEL = ["--numprocesses=logical", "--maxprocesses=4", "--dist=loadgroup"]


def choose_screen(complete: bool) -> tuple[list[str], dict[str, str]]:
    """What to put before pytest and in its environment, given whether every package is there."""
    if "QT_QPA_PLATFORM" in os.environ:
        return [], {}
    if not complete:
        print("Note: for want of those, the window is tested on Qt's offscreen platform.")
        return [], {"QT_QPA_PLATFORM": "offscreen"}
    return ([], {}) if environment.has_display() else (XVFB, {"QT_QPA_PLATFORM": "xcb"})


def main(arguments: list[str]) -> int:
    missing = system_packages.missing_for_venv() + system_packages.missing_for_window()
    if not environment.has_display():
        missing += system_packages.missing_for_xvfb()
    complete = system_packages.install(missing)
    if not complete and (system_packages.missing_for_venv() or system_packages.missing_for_qt()):
        return 1
    system_packages.install(system_packages.missing_for_c())  # without it, the tests of C skip
    prefix, settings = choose_screen(complete)
    environment.set_up(environment.TEST_LOCK)
    sys.stdout.flush()
    pytest = [*prefix, str(environment.program("python")), "-m", "pytest", *PARALLEL, *arguments]
    variables = os.environ | settings
    # Tests start many processes, and without bytecode each spends seconds compiling its imports.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.run(pytest, cwd=environment.ROOT, env=variables).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
