"""The project's virtual environment, made with the standard library alone."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036  (this runs before pip can check it)
    sys.exit(f"NPU Studio needs Python 3.11 or later, and this is {sys.version.split()[0]}.")

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
RUN_LOCK = "requirements.lock"
TEST_LOCK = "requirements-test.lock"  # holds all of RUN_LOCK too


def program(name: str) -> Path:
    return VENV / "Scripts" / f"{name}.exe" if os.name == "nt" else VENV / "bin" / name


def has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def fingerprint(lock: str) -> str:
    """Changes with the dependencies, and when the checkout moves, which breaks an environment."""
    files = [(ROOT / name).read_bytes() for name in ("pyproject.toml", lock)]
    return hashlib.sha256(b"\0".join([os.fsencode(ROOT), *files])).hexdigest()


def is_up_to_date(lock: str) -> bool:
    stamp = VENV / f"{lock}.installed"
    return (
        program("python").exists()
        and stamp.exists()
        and stamp.read_text("ascii") == fingerprint(lock)
    )


def pip_install(*arguments: str) -> None:
    pip = [str(program("python")), "-m", "pip", "--disable-pip-version-check"]
    if subprocess.run(
        [*pip, "install", "--quiet", "--no-compile", *arguments], cwd=ROOT
    ).returncode:
        sys.exit(
            "Setting up failed: pip's message is above. "
            "docs/install.md lists the systems and the versions of Python that have every package."
        )


def set_up(lock: str) -> None:
    """Install the locked packages and the project itself, unless they are there already."""
    if is_up_to_date(lock):
        return
    print(f"Installing {lock} into {VENV}. The first time, this takes a few minutes.", flush=True)
    if not (program("python").exists() and program("pip").exists()):
        venv.create(VENV, clear=True, with_pip=True, symlinks=os.name != "nt")
    pip_install("--requirement", lock)
    pip_install("--editable", ".")
    for satisfied in {RUN_LOCK, lock}:
        (VENV / f"{satisfied}.installed").write_text(fingerprint(satisfied), "ascii")
