import numpy as np

from engine import pipeline
from engine.analysis.dumps.nnie import write_nnie_dumps
from engine.net.compiled_file import read_compiled
from engine.pipeline.feeding import calibration_samples
from engine.simulate.functional import Simulator


def test_the_mappers_kind_of_dumps_from_the_last_calibration_picture(npu_studio, example, tmp_path):
    project, dumps = example("fashion_nnie"), tmp_path / "板 dumps"
    job = next(pipeline.jobs_of(project, None, {}, None))
    compiled = read_compiled(tmp_path / pipeline.convert_job(job).compiled_file)
    shapes = {tensor.name: tensor.shape for tensor in compiled.network.inputs}
    sample = calibration_samples(job, shapes, compiled.preprocessing)[-1]
    write_nnie_dumps(compiled.network, Simulator(compiled.network).trace(sample.inputs), dumps)

    report = npu_studio("compare", project, "--dumps", dumps, "--json").json
    assert report["samples"][report["sample"]] == sample.items[-1].name
    assert {pair["verdict"] for pair in report["pairs"]} == {"identical"}
    assert not report["unpaired"]

    (path,) = dumps.glob("conv2_output0*")
    lines = np.array(path.read_text().split()).reshape(32, -1)
    path.write_text("\n".join(lines.T.ravel()))
    outcome = npu_studio("compare", project, "--dumps", dumps)
    assert outcome.status == 1
    assert "first layer that diverges is conv2" in outcome.out and "HWC" in outcome.out
    assert npu_studio("compare", project, "--dumps", dumps, "--pair", f"{path.name}=").status == 0
    outcome = npu_studio("compare", project, "--dumps", dumps, "--sample", 0)
    assert outcome.status == 1 and "another sample" in outcome.out
    outcome = npu_studio("compare", project, "--dumps", tmp_path / "absent")
    assert outcome.status == 1 and "not a folder" in outcome.err
