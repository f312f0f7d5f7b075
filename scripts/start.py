"""Set up NPU Studio and open the IDE on an example. With no display, run that example instead."""

import subprocess
import sys

import environment
import system_packages

COPY_EXAMPLE = """
from engine.errors import InputError
from engine.examples import copy_example
try:
    print(copy_example("fashion_onnx"))
except InputError as error:
    raise SystemExit(error)
"""


def main() -> int:
    windowed = environment.has_display()
    missing = system_packages.missing_for_venv()
    if windowed:
        missing += system_packages.missing_for_window()
    if not system_packages.install(missing):
        return 1
    environment.set_up(environment.RUN_LOCK)

    python = [environment.program("python"), "-I", "-X", "utf8"]
    copy = subprocess.run([*python, "-c", COPY_EXAMPLE], stdout=subprocess.PIPE, encoding="utf-8")
    if copy.returncode:
        return copy.returncode
    project = copy.stdout.strip()
    if windowed:
        return subprocess.run([environment.program("npu-studio"), project]).returncode
    print(f"There is no display, so {project} runs here, without the IDE.", flush=True)
    return subprocess.run([environment.program("npu-studio"), "run", project]).returncode


if __name__ == "__main__":
    sys.exit(main())
