"""The `npu-studio` command, run in the test's own process."""

import json
from dataclasses import dataclass

import msgspec
import pytest

from engine import cli


@dataclass
class Outcome:
    arguments: list[str]
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return self.result

    @property
    def result(self):
        """Whatever the status. It must have exactly the keys and types that docs/json.md states."""
        result = json.loads(self.out)
        typed = msgspec.json.decode(self.out, type=self._stated_type(result))
        assert json.loads(msgspec.json.encode(typed)) == result
        return result

    def _stated_type(self, result):
        from scripts.surface.json_keys import RESULTS

        command, *words = self.arguments
        forms = [f"{command} {word}" for word in words]
        stated = RESULTS[next((form for form in forms if form in RESULTS), command)]
        if isinstance(result, list) and isinstance(stated, type):
            return list[stated]  # of a config_list.txt
        only_checked = set(RESULTS["check"].__struct_fields__)
        return RESULTS["check"] if type(result) is dict and set(result) == only_checked else stated


class CommandLine:
    def __init__(self, capsys):
        self._capsys = capsys
        self.windows = []  # the projects that it would have opened

    def __call__(self, *arguments):
        words = [str(argument) for argument in arguments]
        with pytest.raises(SystemExit) as stop:
            cli.main(self._open_window, words)
        return Outcome(words, stop.value.code, *self._capsys.readouterr())

    def _open_window(self, project):
        self.windows.append(project)
        return 0
