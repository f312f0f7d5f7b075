"""The set-up scripts' decisions. Commands are recorded here, not run."""

import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """A Debian machine with no display and a user without root. It lacks `machine.lacks`."""
    monkeypatch.syspath_prepend(SCRIPTS)
    import environment
    import system_packages

    machine = SimpleNamespace(commands=[], lacks={"sudo"}, failing=None, uid=1000, root=tmp_path)

    def run(command, env=None, **_):
        machine.commands.append(line := " ".join(map(str, command)))
        machine.env = env
        failed = bool(machine.failing and machine.failing in line)
        return subprocess.CompletedProcess(command, int(failed), stdout="the copy\n")

    def create_venv(*_, **__):
        for name in ("python", "pip"):
            environment.program(name).parent.mkdir(parents=True, exist_ok=True)
            environment.program(name).touch()

    def has(name):
        return name not in machine.lacks

    for name in ("pyproject.toml", environment.RUN_LOCK, environment.TEST_LOCK):
        (tmp_path / name).write_text("")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    linux = SimpleNamespace(platform="linux", version_info=sys.version_info, exit=sys.exit)
    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr("venv.create", create_venv)
    monkeypatch.setattr("shutil.which", has)
    monkeypatch.setattr("os.geteuid", lambda: machine.uid, raising=False)
    monkeypatch.setattr(environment, "sys", linux)
    monkeypatch.setattr(environment, "ROOT", tmp_path)
    monkeypatch.setattr(environment, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(system_packages, "sys", linux)
    monkeypatch.setattr(system_packages, "can_load", has)
    monkeypatch.setattr(system_packages, "has_fonts", lambda: True)
    return machine


def main(script, *arguments):
    return runpy.run_path(str(SCRIPTS / script))["main"](*arguments)


def installs(machine):
    return sum("--requirement" in command for command in machine.commands)


def test_start_runs_the_example_when_there_is_no_display(machine):
    machine.lacks.add("libEGL.so.1")
    assert main("start.py") == 0
    assert machine.commands[-1].replace(".exe", "").endswith("npu-studio run the copy")


def test_start_opens_the_example_when_there_is_one(machine, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")
    assert main("start.py") == 0
    assert machine.commands[-1].replace(".exe", "").endswith("npu-studio the copy")


def test_installing_is_repeated_only_after_a_change(machine):
    main("test.py", [])
    main("test.py", [])
    main("start.py")
    assert installs(machine) == 1
    (machine.root / "requirements.lock").write_text("six==1.16.0")
    main("start.py")
    assert installs(machine) == 2


def test_a_failed_installation_is_tried_again(machine):
    machine.failing = "--editable"
    with pytest.raises(SystemExit, match="Setting up failed"):
        main("start.py")
    machine.failing = None
    assert main("start.py") == 0
    assert installs(machine) == 2


def test_tests_run_under_xvfb_with_their_arguments_and_status(machine):
    machine.failing = "-m pytest"
    assert main("test.py", ["-k", "window"]) == 1
    assert machine.commands[-1].startswith("xvfb-run")
    assert "-m pytest" in machine.commands[-1] and machine.commands[-1].endswith(" -k window")
    assert machine.env["QT_QPA_PLATFORM"] == "xcb"


def test_tests_may_write_bytecode(machine, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    assert main("test.py", []) == 0
    assert "PYTHONDONTWRITEBYTECODE" not in machine.env


def test_without_xvfb_tests_run_offscreen_and_say_so(machine, capsys):
    machine.lacks.add("xvfb-run")
    assert main("test.py", []) == 0
    assert machine.env["QT_QPA_PLATFORM"] == "offscreen"
    printed = capsys.readouterr().out
    assert "sudo apt-get install xvfb\n" in printed
    assert "offscreen" in printed


def test_without_root_the_line_to_type_is_printed(machine, capsys):
    machine.lacks = {"libEGL.so.1", "libxcb-cursor.so.0"}
    machine.failing = "sudo -n true"
    assert main("test.py", []) == 1
    assert "sudo apt-get install libegl1 libxcb-cursor0\n" in capsys.readouterr().out
    assert machine.commands == ["sudo -n true"]


@pytest.mark.parametrize(("uid", "prefix"), [(0, "env "), (1000, "sudo -n env ")])
def test_only_missing_packages_are_installed_where_allowed(machine, uid, prefix):
    machine.lacks, machine.uid = {"libEGL.so.1", "xvfb-run"}, uid
    assert main("test.py", []) == 0
    (install,) = (line for line in machine.commands if "apt-get -qq install" in line)
    assert install.startswith(prefix)
    assert install.endswith("--no-install-recommends libegl1 xvfb")
