"""Building NVDLA's layers by hand, and running them as a network is run."""

import numpy as np

from engine.net import layers
from engine.net.coding import Linear, PerChannel
from engine.net.compiled_file import Compiled, read_compiled, write_compiled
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


def simulated(chain, values, folder):
    """Through the compiled file and the simulator."""
    (source,), result = chain[0].inputs, chain[-1].output
    network = Network("test", (source,), (result,), (NpuSegment(tuple(chain)),))
    write_compiled(Compiled(network), folder / "net.npu")
    simulator = Simulator(read_compiled(folder / "net.npu").network)
    return simulator.run({source.name: values})[result.name]
