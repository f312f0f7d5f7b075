"""Feed damaged files to the readers: python -m tests.fuzzing [SUBJECT...] --count N --seed S"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tests.fuzzing.harness import CPU_SECONDS, SUBJECTS, run_cases


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzzing", description=__doc__)
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=", ".join(SUBJECTS))
    parser.add_argument("--count", type=int, default=100, help="cases of each subject")
    parser.add_argument("--seed", type=int, default=0, help="of the first case; the rest count up")
    parser.add_argument("--keep", type=Path, help="leave each case's files in this folder")
    parser.add_argument("--seconds", type=float, default=CPU_SECONDS, help="of CPU time for a case")
    options = parser.parse_args()
    if unknown := set(options.subjects) - set(SUBJECTS):
        parser.error(f"{', '.join(unknown)}: the subjects are {', '.join(SUBJECTS)}")
    seeds = range(options.seed, options.seed + options.count)
    failures = sum(report(subject, seeds, options) for subject in options.subjects or SUBJECTS)
    sys.exit(1 if failures else 0)


def report(subject, seeds, options):
    """Print each kind of failure once, then the counts. Gives the number of failures."""
    counts, seeds_by_cause = Counter(), defaultdict(list)
    for seed, kind, cause, details in run_cases(subject, seeds, options.keep, options.seconds):
        counts[kind] += 1
        if kind == "failure":
            if cause not in seeds_by_cause:
                print(f"--- {subject} --seed {seed} --count 1: {cause}\n{details}", flush=True)
            seeds_by_cause[cause].append(seed)
    for cause, failed in seeds_by_cause.items():
        print(f"{len(failed)} x {cause}; seeds {' '.join(map(str, failed[:8]))}")
    tally = ", ".join(f"{counts[kind]} {kind}s" for kind in ("result", "refusal", "failure"))
    print(f"{subject}: {len(seeds)} cases, {tally}", flush=True)
    return counts["failure"]


if __name__ == "__main__":
    main()
