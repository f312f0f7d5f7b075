"""Runs pytest on the VNNI path without a VNNI CPU: its one instruction is spelled out instead.

Everything else on that path is the real code: staging as bytes, packing by fours, the bias.
"""

import sys

import numpy as np
import pytest

from engine.simulate.kernels import paths


def add_byte_products(code, total, unsigned, signed):
    products = unsigned.view(np.uint8).to(np.int32) * signed.view(np.int8).to(np.int32)
    for byte in range(4):
        total += products.pick(range(byte, products.lanes, 4))
    return total


def main():
    cpu = paths.INSTRUCTION_SETS["avx512"].cpu
    paths.INSTRUCTION_SETS["vnni"] = paths.INSTRUCTION_SETS["vnni"]._replace(cpu=cpu, needs=())
    paths.choose_path("vnni")
    from engine.simulate.kernels.native import routines, tiles

    tiles.add_byte_products = add_byte_products
    folder = routines.cache_folder() / "emulated"
    routines.cache_folder = lambda: folder
    return pytest.main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
