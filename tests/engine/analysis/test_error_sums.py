import numpy as np
import pytest

from engine.analysis.metrics import ErrorMeter, channels_last
from engine.net.coding import Linear, Logarithmic
from tests.onnx_files import random_array


@pytest.mark.parametrize("coding", [Linear(0.02, 5), Logarithmic.holding(2, 8)])
@pytest.mark.parametrize("odd", [0, np.inf])
def test_the_kernel_measures_as_numpy_does(coding, odd):
    reference = random_array(2, 5, 23, 29)
    reference[1, 2, 3, 4] = odd
    codes, fast, plain = coding.encode(reference), ErrorMeter(), ErrorMeter()
    fast.add_codes(reference, channels_last(codes), coding)
    plain.add(reference, coding.decode(codes))
    for measure in ("cosine", "sqnr_db", "largest_error"):
        assert getattr(fast.result(), measure) == pytest.approx(getattr(plain.result(), measure))
