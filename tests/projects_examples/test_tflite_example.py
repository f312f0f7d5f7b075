import numpy as np
from PIL import Image

from engine.examples import EXAMPLES_FOLDER
from engine.importers import load
from tests.tflite_files import interpreter_for

FOLDER = EXAMPLES_FOLDER / "fashion_tflite"


def test_litert_classifies_most_samples_and_the_float_reference_agrees():
    model = load(FOLDER / "fashion.tflite")
    interpreter = interpreter_for(model.path)
    given, taken = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    right = []
    for line in (FOLDER / "samples.txt").read_text(encoding="utf-8").splitlines():
        path, label = line.split()
        pixels = np.int32(Image.open(FOLDER / path)).reshape(given["shape"])
        interpreter.set_tensor(given["index"], np.int8(pixels - 128))
        interpreter.invoke()
        scores = (interpreter.get_tensor(taken["index"]) + 128.0) / 256
        ours = model.run({given["name"]: pixels / 256})[taken["name"]]
        np.testing.assert_allclose(ours, scores, atol=0.1)
        right.append(scores.argmax() == int(label))
    assert np.mean(right) >= 0.8
