import os
from pathlib import Path

import pytest

import engine  # noqa: F401  (turns ONNX Runtime's telemetry off before any test imports it)
from tests.command_line import CommandLine

WINDOW_TESTS = Path(__file__).parent / "studio"

# No test sees another's statistics, or the user's. Tests of the cache name a folder of their own.
os.environ["NPU_STUDIO_STATISTICS"] = "off"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Windows of two processes on one screen would take the focus from each other."""
    for item in items:
        if item.path.is_relative_to(WINDOW_TESTS):
            item.add_marker(pytest.mark.xdist_group("window"))


@pytest.fixture
def npu_studio(capsys, tmp_path, monkeypatch):
    """Runs the command in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    return CommandLine(capsys)
