"""A board's layer dumps in every form, with damaged names and content, against the simulator."""

import io
import re
import tempfile
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from engine.analysis.dumps.comparing import Candidates, compare_dumps
from engine.analysis.dumps.nnie import write_nnie_dumps
from engine.analysis.dumps.sites import Simulated
from engine.analysis.dumps.tidl import layer_info, write_tidl_traces
from engine.net.compiled_file import read_compiled
from engine.simulate.functional import Simulator
from tests.compiled_samples import FOLDER
from tests.fuzzing.mutators import FLOATS, how_many, mutate_bytes, mutate_tokens, other_value

_SAMPLES = ("nnie_chip", "tidl_tuned", "int8_chip", "int8_host")
_SUFFIXES = (".hex", ".float", ".txt", ".npy", ".y", ".bin", "_float.bin")
_TYPES = (bool, np.int8, np.uint8, np.int16, np.int32, np.uint64, np.float16, ">f4", complex, str)


def case(rng, folder):
    network, candidates, forms = _whole_dumps(rng.choice(_SAMPLES))
    every = rng.choice(forms)
    names = rng.sample(list(every), min(rng.choice((1, 2, 4)), len(every)))
    names += [name for name in every if "layer_info" in name and rng.random() < 0.7]
    files = {name: every[name] for name in names}
    for _ in range(how_many(rng)):
        data = files.pop(name := rng.choice(list(files)))
        if rng.random() < 0.35:
            files[_other_name(rng, name)] = data
        else:
            files[name] = _other_content(rng, name, data)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    layer = rng.choice(list(network.layers())).name
    given = {rng.choice(list(files)): layer} if rng.random() < 0.1 else {}
    report = compare_dumps(folder, network, candidates, given, rng.choice((None, 0, 1)))
    msgspec.json.decode(msgspec.json.encode(report), type=type(report))  # NaN would be null


def _other_name(rng, name):
    numbers = list(re.finditer(r"\d+", name))
    if not numbers or rng.random() < 0.3:
        return Path(name).stem + rng.choice(_SUFFIXES)
    found = rng.choice(numbers)
    number = abs(other_value(rng, int(found[0]))) if rng.random() < 0.9 else 10**30
    return f"{name[: found.start()]}{number:0{len(found[0])}}{name[found.end() :]}"[-200:]


def _other_content(rng, name, data):
    if (chance := rng.random()) < 0.1:
        return rng.choice((b"", bytes(len(data)), b"\xff" * len(data), data * 2))
    if chance < 0.6 and data.isascii():
        return mutate_tokens(rng, data.decode()).encode(rng.choice(("utf-8", "utf-8", "utf-16")))
    if chance < 0.6 and name.endswith(".npy") and data in _arrays:
        array = _arrays[data].astype(np.float64)
        array.flat[rng.randrange(array.size) :: rng.choice((1, 7, 999))] = rng.choice(FLOATS)
        with np.errstate(all="ignore"):
            array = array.astype(rng.choice((np.float32, np.float64, rng.choice(_TYPES))))
        return _npy(rng.choice((array, array, array.T, array.ravel(), array[:0], array.flat[0])))
    return mutate_bytes(rng, data)


_arrays = {}  # by the content of their sound files


def _npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@cache
def _whole_dumps(sample):
    compiled = read_compiled(FOLDER / "v1" / f"{sample}.npu")
    network, numbers = compiled.network, np.random.default_rng(0)
    simulator = Simulator(network)
    inputs = [
        {tensor.name: numbers.random(tensor.shape, np.float32) / 3 for tensor in network.inputs}
        for _ in range(2)
    ]
    candidates = Candidates(
        ["first", "last"], lambda n: Simulated(simulator, inputs[n], compiled.preprocessing)
    )
    codes, plain = simulator.trace(inputs[-1]), {}
    for tensor, own in codes.items():
        values = tensor.coding.decode(own)
        _arrays[_npy(values)] = values
        plain[f"{tensor.name}.npy"] = _npy(values)
        plain[f"{tensor.name}.bin"] = own.tobytes()
        plain[f"{tensor.name}.txt"] = "\n".join(map(str, values.ravel())).encode()
    forms = [plain]
    with tempfile.TemporaryDirectory() as scratch:
        if sample == "nnie_chip":
            written = [write_nnie_dumps(network, codes, Path(scratch))]
        else:
            written = (write_tidl_traces(network, codes, Path(scratch, "t"), n) for n in (2, 3))
        for paths in written:
            forms.append({path.name: path.read_bytes() for path in paths})
            forms[-1]["net.layer_info.txt"] = layer_info(network).encode()
    return network, candidates, forms
