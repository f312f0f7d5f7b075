import json
from dataclasses import dataclass

import pytest

from engine import cli
from engine.examples import copy_example


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def npu_studio(capsys, tmp_path, monkeypatch):
    """Runs the command in a scratch folder. `.windows` lists the projects that it opened."""
    monkeypatch.chdir(tmp_path)

    def open_window(project):
        run.windows.append(project)
        return 0

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            cli.main(open_window, [str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    run.windows = []
    return run


@pytest.fixture
def example(tmp_path):
    return lambda name: copy_example(name, tmp_path / "我的 projects")
