"""Files of the first version open whole, and newer ones are refused. The samples never change."""

import json
import re
import tomllib
from pathlib import Path

import msgspec
import pytest

from engine.bench.row import read_rows
from engine.config.fields import field_spec, format_value
from engine.downloads import DOWNLOAD_FILE, missing_download
from engine.errors import InputError
from engine.history.store import read_record
from engine.pipeline import convert_job, run_job
from engine.pipeline.tidl_files import is_io_file, read_io_file
from engine.project import Project, open_job
from engine.targets.target import read_target
from tests.scored_projects import write_classifier

STORED = Path(__file__).with_name("stored")
READERS = {
    "project_v1/project.toml": Project.open,
    "target_v1.toml": read_target,
    "download_v1.toml": lambda path: missing_download(path.parent),
    "run_v1.json": read_record,
    "sweep_v1.json": lambda path: {"version": 1, "rows": read_rows(path)},
    "tidl_io_v1.json": read_io_file,
}


def stored(name):
    text = (STORED / name).read_text(encoding="utf-8")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


def copied(name, folder, change=str):
    path = folder / (DOWNLOAD_FILE if name.startswith("download") else Path(name).name)
    path.write_text(change((STORED / name).read_text(encoding="utf-8")), encoding="utf-8")
    return path


def assert_holds(found, sample, place=()):
    """Later releases may add keys, and must keep these."""
    if isinstance(sample, dict):
        for key, value in sample.items():
            assert key in found, (*place, key)
            assert_holds(found[key], value, (*place, key))
    elif isinstance(sample, list):
        for index, pair in enumerate(zip(found, sample, strict=True)):
            assert_holds(*pair, (*place, index))
    else:
        assert found == sample, place


@pytest.mark.parametrize("name", list(READERS)[2:])
def test_nothing_in_a_stored_file_is_dropped(tmp_path, name):
    assert_holds(msgspec.to_builtins(READERS[name](copied(name, tmp_path))), stored(name))


def test_nothing_in_a_stored_target_is_dropped():
    sample, target = stored("target_v1.toml"), read_target(STORED / "target_v1.toml")
    facts = sample.pop("hardware").items()
    hardware = {key: fact["value"] if isinstance(fact, dict) else fact for key, fact in facts}
    assert_holds(msgspec.to_builtins(target.hardware), hardware)
    assert_holds(target.model_dump(), sample | {"toolchains": ["stable", "preview"]})
    assert read_target(STORED / "target_v1.toml", "preview").precisions == (8, 16)


def test_every_setting_keeps_its_name_default_and_choices():
    """Projects and run records leave out what has its default, so defaults are format too."""
    for key, sample in stored("settings_v1.json").items():
        spec = field_spec(key)
        assert (spec.kind, format_value(key, spec.default)) == (sample["kind"], sample["default"])
        assert set(sample.get("choices", ())) <= set(dict(spec.choices)), key
        assert spec.per_input >= sample.get("per_input", False), key


@pytest.mark.parametrize("name", READERS)
def test_a_newer_version_is_refused_whatever_its_keys(tmp_path, name):
    def newer(text):
        text = re.sub(r"(?m)^version = 1", "version = 2\nfuture = 1", text)
        return re.sub(r'"version": ?1', '"version": 2, "future": 1', text)

    path = copied(name, tmp_path, newer)
    with pytest.raises(InputError, match=r"version 2, so a newer NPU Studio wrote it.*update"):
        READERS[name](path)
    assert is_io_file(path) == name.startswith("tidl_io")


def test_the_legend_of_raw_outputs_keeps_its_keys(tmp_path):
    write_classifier(tmp_path, count=2)
    for name, text in {
        "import.txt": "inputNetFile = net.onnx\noutputNetFile = a.bin\noutputParamsFile = io",
        "infer.txt": "netBinFile = a.bin\nioConfigFile = io1.bin\noutData = out.bin",
    }.items():
        (tmp_path / name).write_text(f"{text}\ninData = test.txt", encoding="utf-8")
    convert_job(open_job(tmp_path / "import.txt"))
    run_job(open_job(tmp_path / "infer.txt"))
    legend = json.loads((tmp_path / "out.bin.json").read_bytes())
    assert_holds(legend, {"format": "npu-studio raw", "version": 1, "frames": 2})
    assert legend["outputs"][0].keys() >= {"name", "shape", "type", "scale", "zero_point"}
