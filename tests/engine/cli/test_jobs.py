from engine.project import Project


def test_jobs_are_duplicated_renamed_and_deleted(npu_studio, example):
    folder = example("fashion_onnx")

    def job(verb, *words):
        return npu_studio("job", verb, folder, *words).status, Project.open(folder).job_names

    both = ["fashion_onnx", "fashion_onnx-2"]
    assert npu_studio("job", "duplicate", folder, "--json").json == {"job": both[1], "jobs": both}
    assert job("rename", "--job", "fashion_onnx-2", "few") == (0, ["fashion_onnx", "few"])
    assert job("rename", "few") == (1, ["fashion_onnx", "few"])
    assert job("delete") == (2, ["fashion_onnx", "few"])
    assert job("delete", "--job", "fashion_onnx") == (0, ["few"])
    refused = npu_studio("job", "delete", folder, "--job", "few")
    assert refused.status == 1 and "only one" in refused.err
    assert Project.open(folder).job_names == ["few"]
