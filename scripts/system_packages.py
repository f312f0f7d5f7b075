"""What Linux must provide beside Python: found out, and installed where that is allowed."""

import ctypes
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

# What PySide6's libraries and its xcb plugin link to, with the Debian package of each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libbrotlidec.so.1": "libbrotli1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libX11.so.6": "libx11-6",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libzstd.so.1": "libzstd1",
}
XCB_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-glx.so.0": "libxcb-glx0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
# What pygraphviz's wheel links to, beyond Qt's. Without them, graphs are laid out more plainly.
GRAPHVIZ_LIBRARIES = {
    "libexpat.so.1": "libexpat1",
    "libXext.so.6": "libxext6",
    "libXrender.so.1": "libxrender1",
}
XVFB_PROGRAMS = {"xvfb-run": "xvfb", "xauth": "xauth"}


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_libraries(libraries: dict[str, str]) -> list[str]:
    if sys.platform != "linux":
        return []
    return [package for library, package in libraries.items() if not can_load(library)]


def missing_for_venv() -> list[str]:
    if importlib.util.find_spec("ensurepip"):
        return []
    return [f"python{sys.version_info.major}.{sys.version_info.minor}-venv"]


def has_fonts() -> bool:
    return sys.platform != "linux" or any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]"))


def missing_for_qt() -> list[str]:
    return missing_libraries(QT_LIBRARIES) + ([] if has_fonts() else ["fonts-dejavu-core"])


def missing_for_window() -> list[str]:
    return missing_for_qt() + missing_libraries(XCB_LIBRARIES | GRAPHVIZ_LIBRARIES)


def missing_for_xvfb() -> list[str]:
    return [package for program, package in XVFB_PROGRAMS.items() if not shutil.which(program)]


def missing_for_c() -> list[str]:
    """Debian's gcc brings the sanitizers' libraries with it."""
    return [] if sys.platform != "linux" or shutil.which("gcc") else ["gcc", "libc6-dev"]


def root_prefix() -> list[str] | None:
    """What to put before a command to run it as root without a password, if anything does."""
    if os.geteuid() == 0:
        return []
    sudo = ["sudo", "-n"]
    if (
        shutil.which("sudo")
        and subprocess.run([*sudo, "true"], capture_output=True).returncode == 0
    ):
        return sudo
    return None


def install(packages: list[str]) -> bool:
    """Install the packages, or else say how to. Returns whether they are now there."""
    if not packages:
        return True
    names = " ".join(packages)
    if not shutil.which("apt-get"):
        print(f"Install your system's equivalents of these Debian packages:\n\n    {names}\n")
        return False
    if (prefix := root_prefix()) is not None:
        print(f"Installing system packages: {names}", flush=True)
        apt = [*prefix, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.run([*apt, "update"])  # one dead source fails this, yet the rest may serve
        if subprocess.run([*apt, "install", "--no-install-recommends", *packages]).returncode == 0:
            return True
    line = f"sudo apt-get update && sudo apt-get install {names}"
    print(f"Some system packages are missing. To install them, type:\n\n    {line}\n", flush=True)
    return False
