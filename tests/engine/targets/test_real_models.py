from collections import Counter

import pytest

import engine
from engine.fitting.checker import examine
from engine.targets.target import builtin_targets, find_target
from tests.shared_data import SHARED, needs_shared, zoo

pytestmark = needs_shared

CORPUS = SHARED / "corpus"


def errors(path, target):
    model = engine.load(path)
    return [model.layers[p.layer] for p in engine.check(model, target) if p.severity == "error"]


def test_a_users_edits_for_the_mapper_are_those_that_the_checker_asks_for():
    folder = CORPUS / "nnie" / "prototxt"
    types = {
        layer.name: layer.type for layer in errors(folder / "yolov5s_before.prototxt", "hi3559a")
    }
    assert Counter(types.values()) == {"Permute": 3, "Reshape": 3}
    assert errors(folder / "yolov5s_after.prototxt", "hi3559a") == []


@pytest.mark.parametrize(
    ("folder", "target"),
    [
        ("nnie/runnable", "hi3559a"),
        ("nnie/runnable", "hi3516dv300"),
        ("nnie/configs/sfd", "hi3559a"),
        ("nvdla/compiled", "nvdla-small"),
    ],
)
def test_networks_that_the_vendor_compiled_have_no_error(folder, target):
    paths = list((CORPUS / folder).rglob("*.prototxt"))
    assert paths and not any(errors(path, target) for path in paths)


def assert_checks_everywhere(model):
    for name in {target.arithmetic: name for name, target in builtin_targets().items()}.values():
        verdicts = examine(model, find_target(name))
        named = {problem.layer for problem in verdicts.problems} | set(verdicts.cpu_reasons)
        assert named <= {"", *model.layers, *model.inputs}
        assert all(problem.fix for problem in verdicts.problems)


@pytest.mark.parametrize("path", sorted(CORPUS.rglob("*.prototxt")), ids=lambda path: path.stem)
def test_the_corpus_checks_on_a_target_of_each_family(path):
    try:
        model = engine.load(path)
    except engine.InputError as error:
        pytest.skip(f"it does not import: {error.message}")
    assert_checks_everywhere(model)


@pytest.mark.parametrize("card", zoo("caffe", "onnx"), ids=lambda card: card["name"])
def test_the_zoo_checks_on_a_target_of_each_family(card):
    shapes = {port["name"]: port["shape"] for port in card["inputs"]}
    assert_checks_everywhere(engine.load(card["folder"] / card["files"]["model"], shapes=shapes))
