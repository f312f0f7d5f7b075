from pathlib import Path

import pytest

from engine.config.fields import JOB_FIELDS, check_value, format_value
from engine.config.job import Job
from engine.config.setting import GROUPS
from engine.errors import InputError
from scripts.key_tables import DOCS, PAGES, with_current_tables


def test_the_table_covers_the_job_in_group_order():
    assert {spec.key for spec in JOB_FIELDS} == set(Job.model_fields) - {"inputs", "vendor"}
    places = [GROUPS.index(spec.group) for spec in JOB_FIELDS]
    assert places == sorted(places)
    specs = {spec.key: spec for spec in JOB_FIELDS}
    assert [key for key, spec in specs.items() if spec.required] == ["model"]
    assert ("mse", "Least squared error") in specs["calibrator"].choices
    assert (specs["calibration"].kind, specs["output"].kind) == ("samples", "save_file")


@pytest.mark.parametrize("name", PAGES)
def test_the_manual_has_the_current_tables(name):
    page = (DOCS / name).read_text(encoding="utf-8")
    assert with_current_tables(page) == page
    stale = page.replace("| required |", "| |")
    assert stale != page == with_current_tables(stale)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("shape", "1x3x224x224", (1, 3, 224, 224)),
        ("shape", "[1, 3, 8, 8]", (1, 3, 8, 8)),
        ("mean", "104 117.5，-1e-3", (104, 117.5, -0.001)),
        ("scale", "1 / 255", (1 / 255,)),
        ("color", "bgr", "BGR"),
        ("precision", "16", "16"),
        ("sample_count", " 7 ", 7),
        ("percentile", "99.9", 99.9),
        ("model", '"my nets\\a.onnx"', Path("my nets/a.onnx")),
        ("inputs.input.1.mean", "3", (3,)),
        ("mean", "  ", None),
    ],
)
def test_typed_values_parse_and_format_back(key, text, value):
    assert check_value(key, text) == value
    assert check_value(key, format_value(key, value)) == value


def test_a_scale_is_shown_as_people_write_it():
    assert format_value("scale", (1 / 255, 1 / 58.395, 0.017, 1.0)) == "1/255, 1/58.395, 0.017, 1"


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("calibrater", "kl", "Did you mean 'calibrator'"),
        ("calibrator", "best", "calibrator cannot be 'best': it takes minmax, percentile, kl or"),
        ("log_level", "4", "a whole number from 0 to 3"),
        ("sample_count", "1.5", "a whole number above 0"),
        ("shape", "1x0", "whole numbers above 0"),
        ("shape", "x", "whole numbers above 0"),
        ("resize_to", "1 2 3", "up to 2"),
        ("scale", "1/0", "scale cannot be '1/0'"),
        ("mean", "nan", "mean cannot be"),
        ("percentile", "nan", "from 90 to 100"),
        ("inputs.a.target", "int8", "whole job"),
        ("inputs.a", "1", "inputs.NAME.KEY"),
    ],
)
def test_bad_values_are_explained(key, text, message):
    with pytest.raises(InputError, match=message):
        check_value(key, text)
