import json
import sys

import pytest

from engine.examples import EXAMPLES_FOLDER
from scripts.examples import vendors


def test_the_script_writes_the_examples_as_they_are_shipped(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["vendors", str(tmp_path)])
    vendors.main()
    assert len(list(tmp_path.glob("*/project.toml"))) == 4
    for made in (path for path in tmp_path.rglob("*") if path.is_file()):
        shipped = EXAMPLES_FOLDER / made.relative_to(tmp_path)
        if made.suffix == ".json":  # float sums differ a little between processors
            new, old = (json.loads(path.read_bytes()) for path in (made, shipped))
            assert new == {key: pytest.approx(entry, rel=2e-3) for key, entry in old.items()}
        else:
            assert made.read_bytes() == shipped.read_bytes(), shipped
