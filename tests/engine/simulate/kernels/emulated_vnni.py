"""Runs pytest on the VNNI path without a VNNI CPU: its two instructions are spelled out instead.

Everything else on that path is the real code: staging as bytes, packing by fours, the bias.
"""

import os
import sys

import numpy as np
import pytest

from engine.simulate.kernels import paths
from engine.simulate.kernels.native.vectors import Code

native_call = Code.call


def emulating_call(code, name, dtype, lanes, *operands):
    if "vpdp" not in name:
        return native_call(code, name, dtype, lanes, *operands)
    total, left, right = operands
    products, terms = left.to(np.int32) * right.to(np.int32), left.lanes // lanes
    for term in range(terms):
        total += products.pick(range(term, products.lanes, terms))
    return total


def main():
    paths.INSTRUCTION_SETS["vnni"] = paths.INSTRUCTION_SETS["avx512"]
    os.environ[paths.VARIABLE] = "vnni"
    from engine.simulate.kernels.native import arguments

    arguments.HAS_VNNI, Code.call = True, emulating_call
    return pytest.main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
