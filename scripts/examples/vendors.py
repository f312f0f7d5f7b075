"""Write the NNIE, TIDL, NVDLA and plug-in examples from fashion_caffe and fashion_onnx.

python -m scripts.examples.vendors [FOLDER]
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np

import engine
from engine.config.feed import Feed
from engine.vision import open_samples, resolve_preprocessing
from scripts.examples.common import (
    CREDIT,
    EXAMPLES,
    PIXEL_SCALE,
    write_project,
    write_text,
)

CAFFE, ONNX = EXAMPLES / "fashion_caffe", EXAMPLES / "fashion_onnx"

NNIE_CONFIG = f"""\
[prototxt_file] ./fashion.prototxt
[caffemodel_file] ./fashion.caffemodel
[instruction_name] ./build/fashion_func
[net_type] 0
[is_simulation] 1
[batch_num] 1
[sparse_rate] 0
# 16 bits only in the layers whose names end in _hp.
[compile_mode] 2
[image_list] ./calibration.txt
[image_type] 1
[norm_type] 3
[mean_file] null
[data_scale] {PIXEL_SCALE}
"""
NNIE_MARKS = {
    'name: "conv1"': 'name: "conv1_hp"',
    'top: "pool3"': 'top: "pool3_report"',
    'bottom: "pool3"': 'bottom: "pool3_report"',
    'name: "prob"': 'name: "prob_cpu"',
}
TIDL_IMPORT = f"""\
modelType         = 2
inputNetFile      = "fashion.onnx"
outputNetFile     = "build/tidl_net_fashion.bin"
outputParamsFile  = "build/tidl_io_fashion_"
numParamBits      = 8
numFeatureBits    = 8
quantizationStyle = 2
inWidth           = 28
inHeight          = 28
inNumChannels     = 1
inDataNorm        = 1
inMean            = 0
inScale           = {PIXEL_SCALE}
inFileFormat      = 2
inData            = "calibration.txt"
numFrames         = 32
"""
TIDL_INFERENCE = """\
# Run tidl_import_fashion.txt first: it writes these two files.
netBinFile   = "build/tidl_net_fashion.bin"
ioConfigFile = "build/tidl_io_fashion_1.bin"
inFileFormat = 2
inData       = "samples.txt"
numFrames    = 20
outData      = "build/outputs.bin"
postProcType = 1
"""
PLUGIN = '''\
"""A layer of some Caffe forks that NPU Studio lacks."""

import numpy as np

from engine import CustomLayer


class AffineChannel(CustomLayer):
    """A scale and a shift for each position on one axis."""

    def shapes(self, inputs: list[np.ndarray]) -> list[tuple[int, ...]]:
        return [inputs[0].shape]

    def run(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        x, scale, shift = inputs  # the bottom, and then the caffemodel's blobs
        axis = self.attributes.get("axis", 1)
        shape = (-1,) + (1,) * (x.ndim - axis - 1)
        return [x * scale.reshape(shape) + shift.reshape(shape)]
'''
README = """\
# {title}

{description}
`scripts/examples/{script}.py` writes this folder from the net and pictures of `{source}`.

| File | What it holds |
|---|---|
{rows}
| `samples.txt`, `samples/` | Test pictures and their true classes |
| `labels.txt` | The class names |

The pictures and labels are {credit}
"""
CALIBRATION_ROW = {"`calibration.txt`, `calibration/`": "The pictures that ranges are measured on"}
TESTING = {"samples": "samples.txt", "labels": "labels.txt"}


def start(folder: Path, source: Path, with_calibration: bool) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    unwanted = ["build", "__pycache__"] + ["calibration"] * (not with_calibration)
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns(*unwanted))
    if with_calibration:
        names = sorted(path.name for path in (folder / "calibration").iterdir())
        write_text(folder / "calibration.txt", "".join(f"calibration/{name}\n" for name in names))


def finish(
    folder: Path,
    source: Path,
    title: str,
    description: str,
    jobs: list,
    files: dict[str, str],
    script: str = "vendors",
) -> None:
    write_project(folder, title, description, *jobs)
    rows = "\n".join(f"| {name} | {meaning} |" for name, meaning in files.items())
    words = {"title": title, "description": description, "script": script, "credit": CREDIT}
    write_text(folder / "README.md", README.format(**words, source=source.name, rows=rows))


def make_nnie(folder: Path) -> None:
    start(folder, CAFFE, with_calibration=True)
    prototxt = (CAFFE / "fashion.prototxt").read_text(encoding="utf-8")
    for plain, marked in NNIE_MARKS.items():
        prototxt = prototxt.replace(plain, marked)
    write_text(folder / "fashion.prototxt", prototxt)
    write_text(folder / "fashion.cfg", NNIE_CONFIG)
    job = {"name": folder.name, "config": "fashion.cfg", "target": "hi3559a", **TESTING}
    files = {
        "`fashion.cfg`": "The mapper's config",
        "`fashion.prototxt`": "The net. `conv1_hp` reads 16 bits, `pool3_report` is an extra "
        "output, and `prob_cpu` runs on the CPU",
        **CALIBRATION_ROW,
    }
    description = "A RuyiStudio .cfg and a marked prototxt, run in NNIE's logarithmic arithmetic."
    finish(folder, CAFFE, "HiSilicon NNIE config", description, [job], files)


def make_tidl(folder: Path) -> None:
    start(folder, ONNX, with_calibration=True)
    write_text(folder / "tidl_import_fashion.txt", TIDL_IMPORT)
    write_text(folder / "tidl_infer_fashion.txt", TIDL_INFERENCE)
    jobs = [
        {"name": "import", "config": "tidl_import_fashion.txt", "target": "tda4vm", **TESTING},
        {"name": "inference", "config": "tidl_infer_fashion.txt"},
    ]
    files = {
        "`tidl_import_fashion.txt`": "The job `import`, which writes the net file and the IO file",
        "`tidl_infer_fashion.txt`": "The job `inference`, which runs them and writes raw outputs",
        **CALIBRATION_ROW,
    }
    description = "An import config for TDA4VM, and the inference config that runs its files."
    finish(folder, ONNX, "TI TIDL configs", description, jobs, files)


def calibration_table() -> dict[str, dict[str, float]]:
    """The largest magnitude of each layer's output, under the names that NVIDIA's compiler asks."""
    model = engine.load(CAFFE / "fashion.prototxt", CAFFE / "fashion.caffemodel")
    ((name, shape),) = model.inputs.items()
    steps = resolve_preprocessing(Feed(scale=(PIXEL_SCALE,)), name, shape)
    tensors = {layer.name: layer.outputs[0] for layer in model.layers.values()}
    session = model.session(set(tensors.values()) - {name})
    samples = open_samples({name: CAFFE / "calibration"}, model.inputs, {name: steps})
    runs = [sample.inputs | session.run(sample.inputs) for sample in samples]
    largest = {key: max(np.abs(run[t]).max() for run in runs) for key, t in tensors.items()}
    return {
        key: {"scale": float(f"{value / 127:.4g}"), "min": 0, "max": 0, "offset": 0}
        for key, value in largest.items()
    }


def make_nvdla(folder: Path) -> None:
    start(folder, CAFFE, with_calibration=False)
    write_text(folder / "calibration.json", json.dumps(calibration_table(), indent=2) + "\n")
    job = {
        "name": folder.name,
        "model": "fashion.prototxt",
        "weights": "fashion.caffemodel",
        "scale_table": "calibration.json",
        "target": "nvdla-small",
        **TESTING,
        "scale": [PIXEL_SCALE],
    }
    files = {"`calibration.json`": "Each layer's largest output on 32 training pictures, over 127"}
    description = "A Caffe net and a calibration table, which is what NVIDIA's compiler takes."
    finish(folder, CAFFE, "NVDLA calibration table", description, [job], files)


def make_plugin(folder: Path) -> None:
    start(folder, CAFFE, with_calibration=True)
    prototxt = (CAFFE / "fashion.prototxt").read_text(encoding="utf-8")
    before, name, after = prototxt.partition('name: "scale3"')
    after = after.replace('"Scale"', '"AffineChannel"', 1).replace("bias_term: true", "axis: 1", 1)
    after = after.replace("scale_param", "affine_channel_param", 1)
    write_text(folder / "fashion.prototxt", before + name + after)
    write_text(folder / "affine_channel.py", PLUGIN)
    job = {
        "name": folder.name,
        "model": "fashion.prototxt",
        "weights": "fashion.caffemodel",
        "plugins": "affine_channel.py",
        "calibration": "calibration.txt",
        **TESTING,
        "scale": [PIXEL_SCALE],
    }
    files = {
        "`fashion.prototxt`": "The net. `scale3` has the unknown type AffineChannel",
        "`affine_channel.py`": "That layer. It runs once you trust it in the IDE, or pass "
        "`--trust-plugins`",
        **CALIBRATION_ROW,
    }
    description = "A net with a layer of its own, which a short Python file supplies."
    finish(folder, CAFFE, "Custom layer", description, [job], files)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the examples of vendors' files.")
    parser.add_argument("folder", nargs="?", type=Path, default=EXAMPLES)
    folder = parser.parse_args().folder
    make_nnie(folder / "fashion_nnie")
    make_tidl(folder / "fashion_tidl")
    make_nvdla(folder / "fashion_nvdla")
    make_plugin(folder / "fashion_plugin")


if __name__ == "__main__":
    main()
