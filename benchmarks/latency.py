"""Compare the latency estimate with published board timings.

    python benchmarks/latency.py [--refit] [TARGET ...]

The networks of published_timings.csv are rebuilt with random weights, converted and compiled.
"Held out" is the estimate after a fit to the chip's other networks alone. `--refit` prints the
constants that fit all of them, for the target's file.
"""

import argparse
import csv
import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from architectures import rebuild
from msgspec.structs import replace

import engine
from engine.compiler import compile_network
from engine.net.hardware import Hardware
from engine.net.network import Network
from engine.profile.schedule import find_waits, schedule
from engine.profile.work import Task, list_tasks
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.targets.target import Target, find_target

TIMINGS = Path(__file__).with_name("published_timings.csv")

# A fit starts from the nominal NPU's constants, so that it owes nothing to a held-out network.
# Moving one by a factor of e costs as much as missing one timing by this share.
PULL = 0.07
STEPS = 8


class Case(NamedTuple):
    network: str
    title: str
    gmacs: str
    timings: list[float]
    tasks: list[Task]
    waits: list[set[int]]

    def latency_ms(self, hardware: Hardware) -> float:
        cycles = max(timing.end for timing in schedule(self.tasks, self.waits, hardware))
        return cycles / hardware.clock_mhz / 1e3


def converted(name: str, size: int, bits: int, target: Target) -> Network:
    builder, outputs = rebuild(name, size)
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(builder.model(outputs), Path(folder, "model.onnx"))
        model = engine.load(Path(folder, "model.onnx"))
    noise = np.random.default_rng(0).uniform(-1, 1, model.inputs["input"]).astype(np.float32)
    return convert_model(model, target, [{"input": noise}], Recipe(bits=bits, calibrator="minmax"))


def cases_of(target: Target, rows: Sequence[dict[str, str]]) -> list[Case]:
    cases: dict[tuple[str, int, int], Case] = {}
    for row in rows:
        name, size, bits = key = row["network"], int(row["size"]), int(row["bits"])
        if key not in cases:
            program = compile_network(converted(name, size, bits, target), target.hardware)
            tasks = list_tasks(program)
            gmacs = f"{sum(task.macs for task in tasks) / 1e9:.3g}"
            gmacs += f" ({float(row['gmacs']):.3g})" if row["gmacs"] else ""
            title = f"{name}, {size}" + ", 16 bits" * (bits == 16)
            cases[key] = Case(name, title, gmacs, [], tasks, find_waits(program, tasks))
        cases[key].timings.append(float(row["ms"]))
    return list(cases.values())


def fit(hardware: Hardware, names: Sequence[str], cases: Sequence[Case]) -> Hardware:
    """Gauss-Newton on the logarithms of times and constants. Each case has the same weight."""
    start = np.log([getattr(Hardware(), name) for name in names])
    ceiling = [0.0 if name.endswith("efficiency") else np.inf for name in names]
    wanted = np.array([np.log(case.timings).mean() for case in cases])

    def at(point: np.ndarray) -> Hardware:
        return replace(hardware, **dict(zip(names, np.exp(point).tolist(), strict=True)))

    def misses(point: np.ndarray) -> np.ndarray:
        times = np.log([case.latency_ms(at(point)) for case in cases])
        return np.concatenate([times - wanted, PULL * (point - start)])

    point = start
    for _ in range(STEPS):
        now = misses(point)
        slopes = np.stack([(misses(point + d) - now) / 0.05 for d in 0.05 * np.eye(len(names))], 1)
        step = np.linalg.lstsq(slopes, -now)[0]
        point = np.minimum(point + 0.7 * step / max(1, np.abs(step).max()), ceiling)
    return at(point)


def report(target: Target, cases: Sequence[Case], refit: bool) -> None:
    hardware = target.hardware
    names = [name for name, fact in target.hardware_facts.items() if fact.evidence == "fitted"]
    held_out = {
        network: fit(hardware, names, [case for case in cases if case.network != network])
        for network in dict.fromkeys(case.network for case in cases)
    }
    print(f"\n### {target.title}\n")
    print(
        "| Network, input size | GMACs | Published, ms | Estimate (range) | Held out | Its error |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    errors, inside = [], []
    for case in cases:
        central, blind = case.latency_ms(hardware), case.latency_ms(held_out[case.network])
        low, high = central / hardware.uncertainty, central * hardware.uncertainty
        own = [blind / timing - 1 for timing in case.timings]
        errors += own
        inside += [low <= timing <= high for timing in case.timings]
        published = ", ".join(f"{t:g}" if low <= t <= high else f"**{t:g}**" for t in case.timings)
        print(
            f"| {case.title} | {case.gmacs} | {published} | {rounded(central)} ({rounded(low)} to "
            f"{rounded(high)}) | {rounded(blind)} | {', '.join(f'{e:+.0%}' for e in own)} |"
        )
    print(
        f"\nHeld out, the median error is {np.median(np.abs(errors)):.0%} and the worst "
        f"{max(errors, key=abs):+.0%}. The range holds {sum(inside)} of {len(inside)} timings."
    )
    if refit:
        best = fit(hardware, names, cases)
        print("", *(f"{name} = {rounded(getattr(best, name), 3)}" for name in names), sep="\n")


def rounded(number: float, digits: int = 2) -> str:
    return f"{float(f'{number:.{digits}g}'):g}"


def main() -> None:
    with TIMINGS.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    known = list(dict.fromkeys(row["target"] for row in rows))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(known))
    parser.add_argument("--refit", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(known):
        parser.error(f"no published timings for {', '.join(sorted(unknown))}")
    logging.disable(logging.WARNING)
    for name in options.targets or known:
        target = find_target(name)
        report(target, cases_of(target, [r for r in rows if r["target"] == name]), options.refit)


if __name__ == "__main__":
    main()
