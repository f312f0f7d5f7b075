"""Names from a user's files never decide where a file is written."""

import onnx
import pytest

from engine.pipeline import run_job, simulate_job
from engine.pipeline.exporting import export_job
from engine.project import open_job
from tests.scored_projects import write_classifier

IMPORT = """inputNetFile = net.onnx
modelType = 2
inData = test.txt
writeTraceLevel = 3
traceDumpBaseName = build/trace
"""


@pytest.mark.parametrize("name", ["../../../escaped", "..\\..\\escaped", "{root}/escaped", "NUL"])
def test_everything_is_written_in_the_build_folder(tmp_path, name):
    name, folder = name.format(root=tmp_path.as_posix()), tmp_path / "a" / "b" / "project"
    write_classifier(folder, count=2, jobs=[name], settings="config = 'import.txt'")
    (folder / "import.txt").write_text(IMPORT, encoding="utf-8")
    model = onnx.load(folder / "net.onnx")
    last = model.graph.node[-1]
    last.name = last.output[0] = model.graph.output[0].name = name
    onnx.save(model, folder / "net.onnx")
    before, job = set(tmp_path.rglob("*")), open_job(folder)

    run_job(job, draw=True)
    simulate_job(job, folder / "build" / "outputs")
    export_job(job, "tidl")

    written = set(tmp_path.rglob("*")) - before
    assert {".npu", ".json", ".npz", ".onnx", ".y"} <= {path.suffix for path in written}
    assert all(path.is_relative_to(folder / "build") for path in written)
    assert not any("\\" in path.name or path.stem.upper() == "NUL" for path in written)
