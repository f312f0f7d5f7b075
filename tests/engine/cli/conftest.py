import pytest

from engine.examples import copy_example


@pytest.fixture
def example(tmp_path):
    return lambda name: copy_example(name, tmp_path / "我的 projects")
