"""Large matrix products on several threads, with the same result on any number of them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from engine.graph import parallel

_PARTS = 4  # fixed, whereas BLAS would cut the work by its threads, and sum in another order
_WORTH_SHARING = 2**27  # multiplications


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Of (groups, rows, terms) and (groups, terms, columns)."""
    if left.size * right.shape[2] < _WORTH_SHARING:
        return left @ right
    result = np.empty((*left.shape[:2], right.shape[2]), np.result_type(left, right))
    rows, places = (np.array_split(array, _PARTS, axis=1) for array in (left, result))
    with ThreadPoolExecutor(parallel.THREADS, "product") as pool:
        list(pool.map(np.matmul, rows, [right] * _PARTS, places))
    return result
