"""The compiler and chip mode against their yardsticks.

    python benchmarks/compiler.py zoo FOLDER [MODEL ...]   every model on every target
    python benchmarks/compiler.py time resnet50.onnx       compiling against calibrating
    python benchmarks/compiler.py growth                   compile time up to 5,000 layers

Times are CPU times, so that other work on the computer matters little.
"""

import argparse
import logging
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from zoo import entries

import engine
from engine.compiler import compile_network
from engine.net.network import Network
from engine.profile.estimation import estimate
from engine.quantize.calibration import measure
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.rewrites import rewrite
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator
from engine.targets.target import builtin_targets


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def noise(model: engine.Model) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    return {name: rng.uniform(-1, 1, s).astype(np.float32) for name, s in model.inputs.items()}


def converted(model: engine.Model, target: str) -> Network:
    recipe = Recipe(calibrator="minmax")
    return convert_model(model, builtin_targets()[target], [noise(model)], recipe)


def on_target(model: engine.Model, target: str) -> tuple[bool, float, float]:
    """Whether chip mode is right, its time over functional mode's, and the arena over its bound."""
    network, inputs = converted(model, target), noise(model)
    program = compile_network(network, builtin_targets()[target].hardware)
    functional, chip = Simulator(network), ChipSimulator(program)
    expected, actual = functional.trace(inputs), chip.trace(inputs)
    profile = estimate(program)
    is_right = chip.dram_bytes == profile.dram_bytes and all(
        np.array_equal(codes, actual[tensor], equal_nan=True) for tensor, codes in expected.items()
    )
    later = chip.run(inputs)  # from the tape
    is_right &= all(np.array_equal(later[t.name], expected[t], True) for t in network.outputs)
    ours, theirs = (seconds(lambda s=s: s.run(inputs), rounds=3) for s in (chip, functional))
    return is_right, ours / theirs, max(profile.arena_bytes, 1) / max(profile.peak_live_bytes, 1)


def whole_zoo(folder: Path, names: list[str]) -> bool:
    print(f"Chip time over functional time on {', '.join(builtin_targets())}")
    all_right = True
    for entry in entries(folder / "zoo", names):
        right, ratios, arenas = zip(
            *(on_target(entry.model, t) for t in builtin_targets()), strict=True
        )
        all_right &= all(right)
        times = " ".join(f"{ratio:.1f}" for ratio in ratios)
        verdict = f"equal on {sum(right)} of {len(right)}"
        print(f"{entry.name:30} {times}  {verdict}; arena up to {max(arenas):.3f}", flush=True)
    return all_right


def against_calibration(path: Path) -> None:
    model = engine.load(path)
    tensors = {layer.inputs[0].name for layer in converted(model, "int8").layers()}
    simplified = rewrite(model)
    yardstick = seconds(lambda: measure(simplified, tensors, [noise(model)] * 32))
    for name, target in builtin_targets().items():
        network = converted(model, name)
        ratio = seconds(lambda n=network, t=target: compile_network(n, t.hardware)) / yardstick
        print(f"{name}: compiling takes {ratio:.2f} of the time of calibrating on 32 samples")


def residual_chain(layers: int, path: Path) -> engine.Model:
    blocks = " ".join(
        f"a{n} = Conv<pads=[1,1,1,1]>(x{n}, w) x{n + 1} = Add(a{n}, x{n})"
        for n in range(layers // 2)
    )
    text = f'<ir_version: 9, opset_import: ["": 19]> g (float[1,8,8,8] x0) => (x{layers // 2})'
    model = onnx.parser.parse_model(f"{text} {{ {blocks} }}")
    weights = np.random.default_rng(0).normal(0, 1e-3, (8, 8, 3, 3)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, path)
    return engine.load(path)


def growth() -> None:
    hardware, first = builtin_targets()["int8"].hardware, 0.0
    for layers in (500, 1500, 5000):
        with tempfile.TemporaryDirectory() as folder:
            network = converted(residual_chain(layers, Path(folder, "chain.onnx")), "int8")
        each = seconds(lambda n=network: compile_network(n, hardware), rounds=2) / layers
        first = first or each
        print(f"{layers} layers: {each / first:.2f} times the first size's time for each layer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["zoo", "time", "growth"])
    parser.add_argument("path", nargs="?", type=Path)
    parser.add_argument("models", nargs="*")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    if options.what == "growth":
        growth()
    elif options.path is None:
        parser.error(f"{options.what} needs a path")
    elif options.what == "time":
        against_calibration(options.path)
    elif not whole_zoo(options.path, options.models):
        sys.exit("Chip mode differs from functional mode")


if __name__ == "__main__":
    main()
