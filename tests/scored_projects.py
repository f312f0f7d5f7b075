"""A tiny classifier with labelled pictures, on which quantization changes some answers."""

import numpy as np
from PIL import Image

from tests.onnx_files import random_array, write_onnx

CLASSES = 8
WEIGHTS = random_array(36, CLASSES)
GRAPH = f"""(float[1,1,6,6] x) => (float[1,{CLASSES}] y) {{
    flat = Flatten(x)
    y = Gemm(flat, w)
}}"""


def write_classifier(folder, count=150, jobs=("main",), settings=""):
    """Gives the float scores, by NumPy alone, and the labels. A fifth of those are random."""
    rng = np.random.default_rng(1)
    (folder / "pictures").mkdir(parents=True)
    pixels = rng.integers(0, 256, (count, 6, 6), np.uint8)
    scores = (pixels.reshape(count, -1) - 128.0) / 128 @ WEIGHTS
    labels = np.where(rng.random(count) < 0.2, rng.integers(CLASSES, size=count), scores.argmax(1))
    for number, picture in enumerate(pixels):
        Image.fromarray(picture).save(folder / "pictures" / f"图 {number}.png")
    lines = (f"pictures\\图 {number}.png {label}\n" for number, label in enumerate(labels))
    (folder / "test.txt").write_text("".join(lines), encoding="utf-8")
    write_onnx(folder / "net.onnx", GRAPH, weights={"w": WEIGHTS})
    tables = (
        f"[[job]]\nname = '{name}'\nmodel = 'net.onnx'\ncalibration = 'test.txt'\n"
        "calibration_count = 16\nsamples = 'test.txt'\nmean = 128\nscale = '1/128'\n"
        f"{settings}\n"
        for name in jobs
    )
    (folder / "project.toml").write_text("version = 1\n" + "".join(tables), encoding="utf-8")
    return scores, labels
