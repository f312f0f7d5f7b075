"""Building NVDLA's layers by hand, and running them as a network is run."""

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import Linear, PerChannel, Real
from engine.net.compiled_file import Compiled, read_compiled, write_compiled
from engine.net.finish import FloatFinish
from engine.net.network import Network, NpuSegment
from engine.net.nvdla.sdp import Operand
from engine.simulate import specification
from engine.simulate.functional import Simulator


def codes(name, shape):
    return layers.Tensor(name, tuple(shape), Linear(1.0))


def header(source, shape=None):
    result = codes(f"{source.name}+", shape or source.shape)
    return {
        "name": result.name,
        "kind": "test",
        "sources": (),
        "inputs": (source,),
        "output": result,
    }


def weighted(weights):
    constant = layers.Constant(weights, PerChannel(np.ones(len(weights))))
    return {"weights": constant, "bias": np.zeros(len(weights), np.int64)}


def operand(*values, **fields):
    return Operand(np.array(values), **fields)


def specified(chain, values):
    for layer in chain:
        values = specification.compute(layer, [values])
    return values


def _conversion(source, result):
    fields = header(source) | {"output": result}
    return layers.Recode(**fields, finish=FloatFinish())


def network_of(chain):
    """The host gives and takes the codes as they are."""
    (source,), result = chain[0].inputs, chain[-1].output
    given, taken = (replace(tensor, coding=Real("int8")) for tensor in (source, result))
    steps = (_conversion(given, source), *chain, _conversion(result, taken))
    return Network("test", (given,), (taken,), (NpuSegment(steps),))


def simulated(chain, values, folder):
    """Through the compiled file and the simulator."""
    write_compiled(Compiled(network_of(chain)), folder / "net.npu")
    simulator = Simulator(read_compiled(folder / "net.npu").network)
    return simulator.run({chain[0].inputs[0].name: values})[chain[-1].output.name]
