import pytest

from engine.cli import main
from engine.examples import copy_example
from engine.project import Project


def test_jobs_are_duplicated_renamed_and_deleted(tmp_path, capsys):
    folder = copy_example("fashion_onnx", tmp_path)

    def job(verb, *words):
        with pytest.raises(SystemExit) as ending:
            main(None, ["job", verb, str(folder), *words])
        return ending.value.code, Project.open(folder).job_names

    assert job("duplicate") == (0, ["fashion_onnx", "fashion_onnx-2"])
    assert job("rename", "--job", "fashion_onnx-2", "few") == (0, ["fashion_onnx", "few"])
    assert job("rename", "few") == (1, ["fashion_onnx", "few"])
    assert job("delete") == (2, ["fashion_onnx", "few"])
    assert job("delete", "--job", "fashion_onnx") == (0, ["few"])
    assert job("delete", "--job", "few") == (1, ["few"])
    assert "only one" in capsys.readouterr().err
