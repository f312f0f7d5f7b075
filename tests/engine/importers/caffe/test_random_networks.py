"""Seeded networks whose height, width and channels all differ, against OpenCV."""

import cv2
import numpy as np
import pytest

from engine.importers.caffe import load_caffe
from tests.differential.caffe_networks import write_network


@pytest.mark.parametrize("seed", range(16))
def test_matches_opencv(tmp_path, seed):
    files = write_network(tmp_path, seed, length=8)
    model = load_caffe(*files, {})
    x = np.random.default_rng(seed).standard_normal(model.inputs["data"], np.float32)
    oracle = cv2.dnn.readNetFromCaffe(*map(str, files))
    oracle.enableWinograd(False)
    oracle.setInput(x)
    expected = oracle.forward()
    (actual,) = model.run({"data": x}).values()
    np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max(), strict=True)
