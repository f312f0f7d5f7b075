from pathlib import Path

import pytest

from engine.targets.defaults import target_for


@pytest.mark.parametrize(
    ("model", "name", "toolchain", "expected"),
    [
        ("net.TMFILE", None, None, ("nvdla-small", "tengine")),
        ("net.tmfile", None, "nvidia", ("nvdla-small", "nvidia")),
        ("net.tmfile", "tda4vm", None, ("tda4vm", "importer")),
        ("net.onnx", "nvdla-small", None, ("nvdla-small", "nvidia")),
    ],
)
def test_a_tmfile_goes_to_tengine_unless_told_otherwise(model, name, toolchain, expected):
    target = target_for(Path(model), name, toolchain)
    assert (target.name, target.toolchain) == expected
