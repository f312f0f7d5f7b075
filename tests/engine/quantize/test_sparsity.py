import numpy as np
import pytest

from engine.errors import InputError
from tests.caffe_files import layer
from tests.nnie_networks import converted, convolution, named
from tests.onnx_files import random_array

TEXT = convolution("c", "data", (5, 2, 1, 1))
TEXT += layer("InnerProduct", "d", "c", "inner_product_param { num_output: 2 }")
GRADED = np.array([[5, -2, 8, 3, -9], [-4, 10, 2, -7, 6]])


def weights_after(folder, target, share):
    blobs = {"c": [np.ones((5, 2, 1, 1)), np.zeros(5)], "d": [GRADED, np.zeros(2)]}
    _, network = converted(folder, TEXT, blobs, random_array(1, 2, 1, 1), target, sparsity=share)
    assert named(network, "c").weights.decode().all()
    return named(network, "d").weights.decode()


@pytest.mark.parametrize("target", ["int8", "hi3559a"])
@pytest.mark.parametrize(("share", "largest_dropped"), [(0, 0), (0.4, 4), (1, 10)])
def test_the_smallest_dense_weights_become_zero(target, share, largest_dropped, tmp_path):
    expected = GRADED * (np.abs(GRADED) > largest_dropped)
    np.testing.assert_allclose(weights_after(tmp_path, target, share), expected, rtol=0.045)


def test_the_first_of_equal_weights_goes(tmp_path):
    assert np.argwhere(weights_after(tmp_path, "int8", 0.1) == 0).tolist() == [[0, 1]]


def test_a_share_above_one_is_refused(tmp_path):
    with pytest.raises(InputError, match="sparsity"):
        weights_after(tmp_path, "int8", 1.5)
