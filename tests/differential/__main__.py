"""Random networks through the whole pipeline: python -m tests.differential --count N --seed S

A seed fixes a network and its settings, so a run can be resumed or shared out by ranges.
"""

import argparse
import faulthandler
import os
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

from engine.events import quietly
from engine.quantize.statistics_cache import FOLDER_VARIABLE
from tests.differential.cases import format_of, setting_of, subject_of, target_names
from tests.differential.checks import Mismatch, check_import, check_on_target, stage

PROGRESS_EVERY = 100


def check_seed(folder, seed, targets, counts, effort=None):
    with stage("import"):
        subject = subject_of(folder, seed)
    check_import(subject)
    for name in target_names(seed, targets):
        setting = setting_of(subject.model, seed, name, effort)
        recipe = setting.recipe
        traits = {
            name: True,
            "16 bits": recipe.bits == 16,
            "mixed widths": recipe.wide_inputs,
            "auto": recipe.chooses_widths,
            "effort best": recipe.effort == "best",
            "tiny memory": setting.hardware != setting.target.hardware,
        }
        counts.update(trait for trait, holds in traits.items() if holds)
        try:
            check_on_target(subject, setting, folder, counts)
        except Mismatch as mismatch:
            mismatch.add_note(f"{name} {setting.target.toolchain or ''} ({recipe.in_words()})")
            raise


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--targets", type=int, default=1, help="how many for each network")
    parser.add_argument("--effort", choices=["fast", "best"], help="in place of the seed's own")
    options = parser.parse_args()
    faulthandler.enable()
    os.environ[FOLDER_VARIABLE] = "off"
    counts, failed = Counter(), []
    with tempfile.TemporaryDirectory() as folder, quietly(), np.errstate(invalid="ignore"):
        for done, seed in enumerate(range(options.seed, options.seed + options.count), 1):
            counts[format_of(seed)] += 1
            try:
                check_seed(Path(folder), seed, options.targets, counts, options.effort)
            except Mismatch as mismatch:
                failed.append(seed)
                print(f"Seed {seed}:", *getattr(mismatch, "__notes__", ()), mismatch, flush=True)
                if options.count == 1:
                    traceback.print_exception(mismatch.__cause__)
            if done % PROGRESS_EVERY == 0:
                print(f"Done up to seed {seed}", flush=True)
    print(", ".join(f"{trait}: {count}" for trait, count in sorted(counts.items())))
    print(f"{options.count - len(failed)} of {options.count} networks match. Failed: {failed}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
