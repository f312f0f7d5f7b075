"""Each stage of the pipeline against the one before it."""

from contextlib import contextmanager

import numpy as np

from engine.compiler import compile_network
from engine.fitting.checker import examine
from engine.net.compiled_file import Compiled, read_compiled, write_compiled
from engine.net.layers import Pool
from engine.net.network import CpuLayer, CpuSegment
from engine.quantize.arithmetics.litert_curves import FIXED_CODINGS
from engine.quantize.conversion import convert_model
from engine.quantize.drafting import draft
from engine.simulate import specification
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator, cpu_step
from tests.quantized import sqnr

FLOAT_TOLERANCE = 2e-4  # as a share of an output's largest value, or of 1
# By width: an output is grossly off below the first SQNR, if plain rounding has the second more.
GROSS_DB = {8: (15, 20), 16: (25, 12)}
EXIT_STEP = 2.0**-12


class Mismatch(Exception):
    def __init__(self, stage, cause):
        words = " ".join(f"{type(cause).__name__}: {cause}".split())
        super().__init__(f"{stage}: {words[:300]}")


@contextmanager
def stage(name):
    try:
        yield
    except Exception as error:  # even a refusal is a failure, since every network is valid
        raise Mismatch(name, error) from error


def check_import(subject):
    with stage("import against the oracle"):
        actual = subject.model.session(threads=1).run(subject.samples[0])
        _assert_close(actual, subject.expected)


def check_on_target(subject, setting, folder, counts):
    """`counts` learns what was compared, and which checks did not apply."""
    model, samples, sample = subject.model, subject.samples, subject.samples[0]
    target, recipe, hardware = setting.target, setting.recipe, setting.hardware
    with stage("checker"):
        verdicts = examine(model, target, recipe.on_cpu, bits=recipe.bits)
        assert verdicts.simulates
    with stage("rewrites against float"):
        drafted = draft(model, target, recipe, hardware)
        _assert_close(drafted.simplified.session(threads=1).run(sample), subject.expected)
        counts["rewritten to fit"] += any(
            "~fit" in str(node.name) for node in drafted.simplified.graph
        )
    with stage("checker against placement"):
        if hardware == target.hardware and not recipe.wide_inputs:
            on_cpu = (layer for layer in drafted.plan.layers() if isinstance(layer, CpuLayer))
            assert {name for layer in on_cpu for name in layer.sources} == set(verdicts.cpu_reasons)
        else:
            counts["placement not checked"] += 1
    with stage("planned layers against float"):
        _assert_close(_in_float(drafted.plan, sample), subject.expected)
    with stage("conversion"):
        if recipe.effort == "best" or recipe.chooses_widths:
            samples = samples + samples[::-1]  # those that are held out set the ranges too
        network = convert_model(model, target, samples, recipe, hardware)
    with stage("kernels against the specification"):
        functional = Simulator(network)
        codes = functional.trace(sample)
        compared = _assert_specified(network, codes)
        counts["NPU layers compared"] += compared
        counts["wholly on the CPU"] += not compared
        outputs = {tensor.name: codes[tensor] for tensor in network.outputs}
        np.testing.assert_equal(functional.run(sample, setting.threads), outputs)
    with stage("chip against functional"):
        program = compile_network(network, hardware)
        chip = ChipSimulator(program)
        for _ in range(2):  # the first run is checked byte by byte, and the second is a tape
            np.testing.assert_equal(chip.run(sample), outputs)
    with stage("read against save"):
        stored = program if setting.stores_program else None
        write_compiled(Compiled(network, hardware=hardware, program=stored), folder / "net.npu")
        read = read_compiled(folder / "net.npu")
        again = ChipSimulator(read.program) if stored else Simulator(read.network)
        np.testing.assert_equal(again.run(sample), outputs)
    with stage("quantized against float"):
        clips_by_design = recipe.calibrator == "kl"
        if not clips_by_design and _counted_pads(network) <= _counted_pads(drafted.plan):
            _assert_not_grossly_off(subject, drafted.plan, functional, outputs, setting, counts)
        else:
            counts["accuracy not checked"] += 1


def _assert_close(actual, expected):
    assert list(actual) == list(expected)
    for name, wanted in expected.items():
        tolerance = FLOAT_TOLERANCE * max(np.abs(wanted).max(), 1)
        np.testing.assert_allclose(actual[name], wanted, 0, tolerance, err_msg=name, strict=True)


def _assert_specified(network, codes):
    """Gives the number of layers."""
    on_npu = [layer for layer in network.layers() if not isinstance(layer, CpuLayer)]
    for layer in on_npu:
        wanted = specification.compute(layer, [codes[tensor] for tensor in layer.inputs])
        assert np.array_equal(codes[layer.output], wanted), f"{layer.kind} {layer.output.name}"
    return len(on_npu)


def _in_float(plan, sample, disturbed=lambda values, kind=None: values):
    """The outputs of a plan. Whatever the NPU reads or writes is `disturbed`."""
    values = dict(sample)
    for segment in plan.segments:
        if isinstance(segment, CpuSegment):
            results = cpu_step(segment).compute([values[t.name] for t in segment.inputs], 1)
            values.update(zip((t.name for t in segment.outputs), results, strict=True))
            continue
        for layer in segment.layers:
            operands = [disturbed(values[tensor.name]) for tensor in layer.inputs]
            result = specification.compute(layer, operands)
            values[layer.output.name] = disturbed(result, layer.kind)
    return {tensor.name: values[tensor.name] for tensor in plan.outputs}


def _counted_pads(network):
    """A chip may count padding in an average where the model does not, and a warning says so."""
    pools = (layer for layer in network.layers() if layer.kind == "average_pool")
    return {(p.output.name, p.counted_pads) for p in pools if isinstance(p, Pool)}


def _finest_step(setting, kind):
    """Some codings are the chip's own, whatever the values: NNIE's 20.12, and LiteRT's curves."""
    arithmetic = setting.target.arithmetic
    if arithmetic == "litert" and setting.recipe.bits == 8 and kind in FIXED_CODINGS:
        return FIXED_CODINGS[kind].scale
    return EXIT_STEP if arithmetic == "nnie" else 0


def _assert_not_grossly_off(subject, plan, functional, first, setting, counts):
    """Some networks amplify any error. Noise of one 8-bit step on every tensor tells which."""
    least, most_lost = GROSS_DB[setting.recipe.bits]
    steady = subject.expected.keys() - subject.jumpy
    if all(sqnr(subject.expected[name], first[name]) >= least for name in steady):
        return
    rng = np.random.default_rng(0)

    def noisy(values, kind=None):
        step = max(np.abs(values).max() / 127, _finest_step(setting, kind))
        return (values + step * rng.uniform(-0.5, 0.5, values.shape)).astype(values.dtype)

    runs = [
        (_in_float(plan, sample), functional.run(sample), _in_float(plan, sample, noisy))
        for sample in subject.samples
    ]
    for name in sorted(steady):
        exact, actual, plain = (
            np.stack([run[name] for run in kind]) for kind in zip(*runs, strict=True)
        )
        if not np.isfinite(plain).all():  # any rounding takes a divisor to zero, or below
            counts["accuracy not checked"] += 1
        elif exact.any():
            ours, possible = sqnr(exact, actual), sqnr(exact, plain)
            message = f"{name} has {ours:.0f} dB, where plain rounding leaves {possible:.0f} dB"
            assert ours >= min(least, possible - most_lost), message
