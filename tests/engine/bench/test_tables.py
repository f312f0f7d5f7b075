import csv
from html.parser import HTMLParser

import pytest
from msgspec.structs import replace

from engine.bench.row import Row, read_rows
from engine.bench.tables import write_tables
from engine.errors import InputError
from tests.engine.test_stored_formats import STORED

NAME = "=CMD() </table><script>alert(1)</script> {{ 7 * 7 }}"


def test_names_stay_text_in_a_sweep_s_tables(tmp_path):
    stored = next(row for row in read_rows(STORED / "sweep_v1.json") if row.status == "done")
    done = replace(stored, job=NAME, model=NAME, target=NAME, warnings=(NAME,))
    rows = [done, Row(NAME, NAME, NAME, "16", "failed", NAME)]
    write_tables(rows, tmp_path)

    assert read_rows(tmp_path / "bench.json") == rows
    table = csv.reader((tmp_path / "bench.csv").read_text("utf_8_sig").splitlines())
    assert [cell for row in table for cell in row if "CMD" in cell] == [f"'{NAME}"] * 7

    page, tags, texts = HTMLParser(), [], []
    page.handle_starttag, page.handle_data = lambda tag, _: tags.append(tag), texts.append
    page.feed((tmp_path / "bench.html").read_text("utf-8"))
    assert tags.count("script") == 1  # its own, which sorts the table
    text = "".join(texts)
    assert text.count(NAME) == text.count("=CMD()") > 3


def test_a_finished_row_without_its_figures_is_refused(tmp_path):
    text = (STORED / "sweep_v1.json").read_text("utf-8")
    (tmp_path / "bench.json").write_text(text.replace('"arena_bytes"', '"other"'), "utf-8")
    with pytest.raises(InputError, match="is done, but has no arena_bytes"):
        read_rows(tmp_path / "bench.json")
