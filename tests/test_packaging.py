import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
WANTED = {
    "requirements.lock": PROJECT["dependencies"],
    "requirements-test.lock": PROJECT["dependencies"] + PROJECT["optional-dependencies"]["test"],
}


def applies(requirement, **environment):
    return requirement.marker is None or requirement.marker.evaluate({"extra": ""} | environment)


def pins(lock, **environment):
    """Each package's version. Any line but name==version, such as an address, fails here."""
    versions = {}
    for pin in map(Requirement, (ROOT / lock).read_text(encoding="utf-8").splitlines()):
        (specifier,) = pin.specifier
        assert specifier.operator == "=="
        if applies(pin, **environment):
            versions[canonicalize_name(pin.name)] = specifier.version
    return versions


def unmet(requirements, versions, **environment):
    return [
        str(wanted)
        for wanted in map(Requirement, requirements)
        if applies(wanted, **environment)
        and not (
            (version := versions.get(canonicalize_name(wanted.name)))
            and wanted.specifier.contains(version)
        )
    ]


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("python", ["3.11", "3.14"])
def test_the_locks_satisfy_the_project_and_agree(python, platform):
    where = {"python_version": python, "python_full_version": f"{python}.0"}
    where["sys_platform"] = platform
    for lock, requirements in WANTED.items():
        assert unmet(requirements, pins(lock, **where), **where) == [], "see docs/install.md"
    run, test = (pins(lock, **where) for lock in WANTED)
    assert run.items() <= test.items()


@pytest.mark.parametrize("lock", WANTED)
def test_a_lock_holds_what_its_packages_need(lock):
    versions = pins(lock)
    for installed in metadata.distributions():
        if versions.get(canonicalize_name(installed.name)) == installed.version:
            assert unmet(installed.requires or [], versions) == [], installed.name


def test_the_wheel_holds_every_example_and_resource(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    shipped = {
        file.relative_to(ROOT).as_posix()
        for folder in ("projects_examples", "resources")
        for file in (ROOT / folder).rglob("[!.]*")
        if file.is_file() and not {"__pycache__", "build"} & set(file.relative_to(ROOT).parts)
    }
    assert "projects_examples/fashion_caffe/fashion.caffemodel" in shipped
    shipped |= {
        file.relative_to(ROOT).as_posix()
        for pattern in ("*.[ch]", "*.jinja")
        for file in (ROOT / "engine").rglob(pattern)
    }
    assert "engine/exporters/c/runtime/npu_runtime.c" in shipped
    assert shipped - packed == set()
