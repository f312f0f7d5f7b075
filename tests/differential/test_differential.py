"""A few random networks on every target. `python -m tests.differential` runs thousands."""

from collections import Counter

import numpy as np
import pytest

from engine.simulate.chip import ChipSimulator
from engine.targets.target import builtin_targets
from tests.differential.__main__ import check_seed
from tests.differential.checks import Mismatch

LATE_SLICE = 4744  # its slice starts far into a long axis


@pytest.mark.parametrize("seed", [*range(2 * len(builtin_targets())), LATE_SLICE])
def test_a_random_network_matches_at_every_stage(tmp_path, seed):
    counts = Counter()
    check_seed(tmp_path, seed, 1, counts)
    assert sum(counts[name] for name in builtin_targets()) == 1


def test_one_wrong_value_is_noticed(tmp_path, monkeypatch):
    run = ChipSimulator.run

    def slightly_wrong(chip, sample):
        outputs = run(chip, sample)
        first = next(iter(outputs.values()))
        first.flat[0] = np.nextafter(first.flat[0], np.float32("inf"))
        return outputs

    monkeypatch.setattr(ChipSimulator, "run", slightly_wrong)
    with pytest.raises(Mismatch, match="chip against functional"):
        check_seed(tmp_path, 0, 1, Counter())
