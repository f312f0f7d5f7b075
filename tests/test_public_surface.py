"""What a release has promised is kept: see docs/stability.md."""

import pytest

import engine
from scripts.surface import PAGES, current_page, current_promises, stored_promises
from scripts.surface.commands import contexts
from scripts.surface.json_keys import RESULTS

REGENERATE = "run `python -m scripts.surface`"


def test_nothing_that_was_promised_is_gone():
    assert sorted(stored_promises() - current_promises()) == [], "users rely on these"


def test_nothing_is_promised_by_accident():
    added = sorted(current_promises() - stored_promises())
    assert added == [], f"if these are to last for ever, {REGENERATE}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_reference_page_is_current(page):
    assert page.read_text("utf-8") == current_page(page), REGENERATE


def test_every_command_states_its_json():
    commands = {each.info_name for each in contexts() if each.parent and not each.parent.parent}
    assert commands == {form.split()[0] for form in RESULTS}


def test_the_package_lists_its_public_names_alone():
    assert dir(engine) == engine.__all__
    with pytest.raises(AttributeError):
        engine.Recipe  # noqa: B018


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (0, "targets"),
        (0, "check fashion_onnx --target tda4vm"),
        (1, "check fashion_onnx --target hi3559a"),
        (1, "check absent.onnx"),
        (1, "check fashion_onnx --set precision=7"),
        (2, "check"),
        (2, "check fashion_onnx --no-such-option"),
        (2, "no-such-command"),
    ],
)
def test_the_exit_status(npu_studio, status, words):
    npu_studio("new", ".", "--example", "fashion_onnx")
    assert npu_studio(*words.split()).status == status
