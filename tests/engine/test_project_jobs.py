"""Adding and removing a project's jobs, and replacing its text."""

import pytest

from engine.errors import InputError
from engine.project import Project

TABLES = """version = 1

[[job]]
name = "a"
model = "m.onnx"  # mine
output = "a.npu"

[job.inputs.x]
mean = [1, 2]

[[job]]
name = "A-2"
model = "n.onnx"
"""
INLINE = """version = 1
job = [
  {name = "a", model = "m.onnx", output = "a.npu", inputs.x.mean = [1, 2]},  # mine
  {name = "A-2", model = "n.onnx"},
]
"""


def opened(folder, text):
    (folder / "project.toml").write_text(text)
    return Project.open(folder)


@pytest.mark.parametrize("text", [TABLES, INLINE])
def test_a_duplicate_has_the_settings_but_its_own_name_and_output(tmp_path, text):
    project = opened(tmp_path, text)
    assert project.duplicate_job("a") == "a-3"
    project.set_value("a-3", "inputs.x.scale", (2.0,))
    project.remove_job("A-2")
    project.save()
    saved = Project.open(tmp_path)
    original, copy = saved.job("a"), saved.job("a-3")
    assert saved.job_names == ["a", "a-3"] and "# mine" in saved.text
    assert copy.model == original.model and copy.output != original.output
    assert copy.inputs["x"].mean == (1, 2) and copy.inputs["x"].scale != original.inputs["x"].scale
    saved.remove_job("a")
    with pytest.raises(InputError, match="only one"):
        saved.remove_job("a-3")


def test_text_that_is_no_project_changes_nothing(tmp_path):
    project = opened(tmp_path, TABLES)
    with pytest.raises(InputError, match="needs a"):
        project.text = "version = 1\n"
    assert project.text == TABLES and not project.modified
    project.text = INLINE
    assert project.modified
