"""Compiled files, changed field by field and given a checksum that is right.

What opens is run in both modes, profiled, exported, and run as a job on a picture.
"""

import copy
import math
from collections import defaultdict
from contextlib import suppress
from functools import cache

import numpy as np
import onnx
from PIL import Image

import engine
from engine.compiler import compile_network
from engine.errors import InputError
from engine.net.compiled_file import (
    HEADER_BYTES,
    Compiled,
    read_compiled,
    with_header,
    write_compiled,
)
from engine.pipeline.profiling import profile_job
from engine.pipeline.running import run_job
from engine.project import open_job
from tests.compiled_samples import FOLDER, file_of, records_in, tree_of
from tests.exported import BODIES, converted, small_model
from tests.fuzzing.model_mutators import mutate_message, other_array
from tests.fuzzing.mutators import how_many, mutate_bytes, mutate_fields, other_value

_TARGETS = ("int8", "int8", "tda4vm", "nvdla-small", "hi3559a")
_FORMATS = ("tflite", "onnx", "c", "openvx")
_TYPES = ("int8", "uint8", "int16", "uint16", "int32", "int64", "float32", "float64")
_LARGEST_RUN = 2**22  # elements of a tensor: a larger network is sound, and only slow
_ATTEMPTS = 6
_WORDS = ("name", "sources", "calibration", "local_name", "shared_name")
_converted = {}


def case(rng, folder):
    data, path = _whole_file(rng, folder), folder / "net.npu"
    if (chance := rng.random()) < 0.02:
        data = mutate_bytes(rng, data)
    elif chance < 0.08:
        data = with_header(mutate_bytes(rng, data[HEADER_BYTES:]))
    elif chance < 0.14:
        data = file_of(mutate_fields(rng, tree_of(data)))
    else:
        data = _with_other_fields(rng, data, path, _ATTEMPTS if chance > 0.6 else 1)
    path.write_bytes(data)
    _use(rng, path)


def _with_other_fields(rng, data, path, attempts):
    """Most changes are refused at once. With more attempts, one gets as far as the kernels."""
    for left in reversed(range(attempts)):
        tree = tree_of(data)
        for _ in range(how_many(rng)):
            _change_a_field(rng, tree)
        path.write_bytes(changed := file_of(tree))
        with suppress(InputError):
            if left and changed != data and read_compiled(path):
                break
    return changed


def _use(rng, path):
    net = engine.read(path)
    compiled = net._compiled
    tensors = [tensor for layer in compiled.network.layers() for tensor in layer.inputs]
    if any(math.prod(t.shape) > _LARGEST_RUN for t in (*tensors, *compiled.network.outputs)):
        return
    numbers = np.random.default_rng(0)
    inputs = {name: numbers.random(shape, np.float32) / 3 for name, shape in net.inputs.items()}
    uses = [
        lambda: net.run(inputs, threads=rng.choice((1, 1, 2))),
        lambda: [net.run(inputs, "chip") for _ in range(2)],
        lambda: profile_job(open_job(path), path.with_name("profile")),
        lambda: net.export(rng.choice(_FORMATS), path.with_name("bundle")),
    ]
    if compiled.preprocessing:
        Image.new("RGB", (9, 7), "orange").save(picture := path.with_name("picture.png"))
        uses.append(lambda: run_job(open_job(path, None, {"samples": str(picture)}), save=False))
    for use in uses:
        with suppress(InputError), np.errstate(all="ignore"):
            use()


def _whole_file(rng, folder):
    if rng.random() < 0.5:
        return rng.choice(_stored())
    key = rng.choice(list(BODIES)), rng.choice(_TARGETS), rng.random() < 0.4
    if key not in _converted:
        body, target, has_program = key
        whole = converted(small_model(folder, BODIES[body]), target)[0]._compiled
        program = compile_network(whole.network, whole.hardware) if has_program else None
        compiled = Compiled(whole.network, hardware=whole.hardware, program=program)
        write_compiled(compiled, folder / "net.npu")
        _converted[key] = (folder / "net.npu").read_bytes()
    return _converted[key]


@cache
def _stored():
    return [path.read_bytes() for path in sorted(FOLDER.glob("v*/*.npu"))]


def _change_a_field(rng, tree):
    """Rare records get as much as common ones. Often all copies of the record change alike."""
    by_type = defaultdict(list)
    for record in records_in(tree):
        by_type[str(record["type"])].append(record)
    kind = rng.choice([*by_type, *sorted({"Tensor", "Linear", "Region"} & by_type.keys())])
    record = rng.choice(by_type[kind])
    alike = [each for each in by_type[kind] if each == record] if rng.random() < 0.6 else [record]
    skipped = ("type", *_WORDS) if rng.random() < 0.7 else ("type",)
    key = rng.choice([key for key in record if key not in skipped])
    others = [each[key] for group in by_type.values() for each in group if key in each]
    value = _other(rng, record[key], others)
    for each in alike:
        each[key] = copy.deepcopy(value)


def _other(rng, value, others):
    """`others` are the values that fields of this name have anywhere in the file."""
    if value is None or isinstance(value, dict) or rng.random() < 0.15:
        return rng.choice([*others, None])
    if isinstance(value, bytes) and value.startswith(b"\x08") and rng.random() < 0.85:
        with suppress(Exception):  # an earlier change may have broken it
            model = onnx.load_from_string(value)
            mutate_message(rng, model)
            return model.SerializeToString()
    if isinstance(value, list) and len(value) == 3 and isinstance(value[2], bytes):
        with suppress(TypeError, ValueError):
            return _other_array(rng, np.frombuffer(value[2], value[0]).reshape(value[1]))
    if isinstance(value, list) and value and rng.random() < 0.7:
        place = rng.randrange(len(value))
        return [*value[:place], _other(rng, value[place], value), *value[place + 1 :]]
    if value in _TYPES:
        return rng.choice(_TYPES)
    if isinstance(value, int) and abs(value) >= 2**62:
        return 0
    return other_value(rng, value, others)


def _other_array(rng, array):
    with np.errstate(all="ignore"):
        array = array.astype(rng.choice(_TYPES)) if rng.random() < 0.15 else other_array(rng, array)
    return [array.dtype.name, list(array.shape), array.tobytes()]
