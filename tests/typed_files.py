"""A small sample of each kind of file that people type, with its reader and what that must give."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import engine
from engine.config.meta_architecture import read_meta_architecture
from engine.config.tidl_ranges import read_ranges
from engine.config.vendor import listed_configs
from engine.config.vendor.nnie import read_channel_means
from engine.evaluation.truth.beside import read_yolo
from engine.evaluation.truth.classes import expected_classes
from engine.evaluation.truth.coco import CocoFile
from engine.evaluation.truth.pairs import pairs_of
from engine.paths import relative
from engine.project import open_job
from engine.quantize.scale_table import read_scale_table
from engine.targets.target import read_target
from engine.vision import Item, read_labels
from engine.vision.lists import sample_files
from engine.vision.text_tensors import TextArray
from tests.vendor_configs import touch

FOLDER = "我的 数据"
NAMED = ("net.prototxt", "net.caffemodel", "net.onnx", "net.bin", "io.bin", "a.png", "b c.png")
ITEMS = [Item(f"{FOLDER}/{name}", None, None) for name in ("a.png", "b c.png", "d.png")]


class Typed(NamedTuple):
    text: str  # "~" stands for a gap, "@" for the folder, and "|" for a path's separator
    read: Callable[..., Any]
    expected: Any
    has_comments: bool = True

    def spelled(self, gap=" ", separator="/"):
        return self.text.replace("~", gap).replace("@", FOLDER).replace("|", separator)


def write_typed(folder, name, data):
    """The file, beside empty ones for the names that the samples hold."""
    touch(folder / FOLDER, *NAMED)
    (folder / name).write_bytes(data)
    return folder / name


def _job(*keys):
    def read(path):
        job = open_job(path)
        return [relative(job.model, path.parent), *(getattr(job, k) for k in keys)]

    return read


def _tensors(path):
    array = TextArray(path, (2,))
    return [array.read(row, (2,)).tolist() for row in range(array.shape[0])]


def _target(path):
    target = read_target(path)
    return target.title, target.hardware.clock_mhz, target.precisions


def _layers(path):
    model = engine.load(path)
    return list(model.layers)[-1:], model.inputs


def _listed(path):
    return [(file.path.name, file.label) for file in sample_files(path, "auto", None)]


def _pairs(path):
    return [column.tolist() for column in pairs_of(ITEMS, len(ITEMS), path)[:3]]


def _boxes(path):
    coco = CocoFile(path, ITEMS)
    return {place: coco.boxes(place).tolist() for place in coco.pictures}


_COCO = {
    "images": [{"id": 7, "file_name": "b c.png"}],
    "categories": [{"id": 1, "name": "dog"}],
    "annotations": [{"image_id": 7, "category_id": 1, "bbox": [1.5, 2, 3, 4]}],
}

TYPED = {
    "nnie.cfg": Typed(
        "[prototxt_file]~.|@|net.prototxt\n[caffemodel_file]~@|net.caffemodel\n"
        "[image_list]~@|a.png\n[image_type]~1\n[norm_type]~3\n[data_scale]~0.5\n[mean_file]~null\n"
        "[RGB_order]~RGB\n[batch_num]~2\n[log_level]~3\n[instruction_name]~out|inst\n",
        _job("scale", "color", "batch"),
        [f"{FOLDER}/net.prototxt", (0.5,), "RGB", 2],
    ),
    "import.txt": Typed(
        'modelType~=~2\ninputNetFile~=~"@|net.onnx"\ninData~=~@|a.png\ninFileFormat~=~0\n'
        "inDataNorm~=~1\ninMean~=~1.5~2~3\ninWidth~=~8\ninHeight~=~6\ninNumChannels~=~3\n"
        "resizeWidth~=~9\nresizeHeight~=~9\noutputNetFile~=~out|net.bin\nwriteTraceLevel~=~1\n"
        "traceDumpBaseName~=~out|trace\noutputParamsFile~=~out|io_\nnumParamBits~=~7\n",
        _job("mean", "shape"),
        [f"{FOLDER}/net.onnx", (1.5, 2, 3), (1, 3, 6, 8)],
    ),
    "inference.txt": Typed(
        "netBinFile~=~@|net.bin\nioConfigFile~=~@|io.bin\ninData~=~@|a.png\nnumFrames~=~3\n"
        "outData~=~out|raw.bin\n",
        _job("sample_count"),
        [f"{FOLDER}/net.bin", 3],
    ),
    "options.yaml": Typed(  # YAML forbids tabs
        "preprocess:\n  resize: 9\n  crop: [8, 6]\nsession:\n  model_path: '@|net.onnx'\n"
        "  input_mean: [1.5, 2, 3]\n  runtime_options:\n    tensor_bits: 8\n"
        "    advanced_options:mixed_precision_factor: 2\n    deny_list: MaxPool, Add\n",
        _job("mean", "latency_budget", "cpu_types"),
        [f"{FOLDER}/net.onnx", (1.5, 2, 3), 2, ("MaxPool", "Add")],
    ),
    "config_list.txt": Typed(
        "1~@|io.bin~--numFrames~3\n1~@|net.bin\n0\n",
        lambda path: [(config.name, own) for config, own in listed_configs(path)],
        [("io.bin", {"numFrames": "3"}), ("net.bin", {})],
    ),
    "project.toml": Typed(
        "version~=~1\n[[job]]\nname~=~'one'\nmodel~=~'@|net.onnx'\nmean~=~[1.5,~2,~3]\n"
        "scale~=~'1/4'\n[job.inputs.'x.1']\nshape~=~[1,~3,~8,~8]\n[[job]]\nmodel~=~'b.onnx'\n",
        _job("mean", "scale"),
        [f"{FOLDER}/net.onnx", (1.5, 2, 3), (0.25,)],
    ),
    "chip.toml": Typed(
        "version~=~1\nextends~=~'int8'\ntitle~=~'@'\nprecisions~=~[8]\n"
        "[hardware]\nclock_mhz~=~{~value~=~850~}\n",
        _target,
        (FOLDER, 850, (8,)),
    ),
    "net.prototxt": Typed(
        'input:~"data"\ninput_shape~{~dim:~1~dim:~3~dim:~8~dim:~8~}\n'
        'layer~{\n~name:~"@"\n~type:~"ReLU"\n~bottom:~"data"\n~top:~"out"\n}\n',
        _layers,
        ([FOLDER], {"data": (1, 3, 8, 8)}),
    ),
    "yolo.prototxt": Typed(
        'tidl_yolo~{\n~yolo_param~{~input:~"@"~anchor_width:~10.5~anchor_height:~13~}\n'
        "~detection_output_param~{~code_type:~CODE_TYPE_YOLO_V5~keep_top_k:~20~}\n}\n",
        lambda path: [read_meta_architecture(path)[key] for key in ("heads", "anchors")],
        [(FOLDER,), (10.5, 13)],
    ),
    "ssd.prototxt": Typed(
        'tidl_ssd~{\n~box_input:~"b"\n~class_input:~"c"\n'
        "~prior_box_param~{~min_size:~4~aspect_ratio:~4~step:~8~variance:~0.1~}\n}\n",
        lambda path: read_meta_architecture(path)["anchors"],
        (4, 4, 8, 2, 2, 8),
    ),
    "ranges.prototxt": Typed(
        'num_layers:~1\nlayers~{\n~layer_name:~"@"\n~outputs~{~min:~-1.5~max:~2.5~}\n}\n',
        read_ranges,
        (f"{FOLDER}=-1.5:2.5",),
    ),
    "images.txt": Typed("@|a.png~3\n.|@|b c.png\n", _listed, [("a.png", 3), ("b c.png", None)]),
    "images.csv": Typed(
        '"@|a.png","3",,\n,,,\n@|B C.PNG;~4.0\n', _listed, [("a.png", 3), ("b c.png", 4)]
    ),
    "labels.txt": Typed("ankle boot\n@\n", read_labels, ["ankle boot", FOLDER], False),
    "mean.txt": Typed("104.5\n117~-3\n", read_channel_means, (104.5, 117, -3)),
    "maps.txt": Typed("1.5~-2\n3,~4\n", _tensors, [[1.5, -2], [3, 4]]),
    "scales.json": Typed(
        '{\n~"@":~{"scale":~0.5},\n~"b":~{"min":~-127,~"max":~1}\n}\n',
        read_scale_table,
        {FOLDER: 0.5, "b": 1},
        False,
    ),
    "tensorrt.cache": Typed(
        "TRT-7202-EntropyCalibration2\n@:~3f000000\n", read_scale_table, {FOLDER: 0.5}, False
    ),
    "tengine.table": Typed("@~0.5~0\nb~2~0\n", read_scale_table, {FOLDER: 0.5, "b": 2}, False),
    "classes.csv": Typed(
        "file,~class\n@|a.png,~dog\nb c.png,~cat\n",
        lambda path: expected_classes(ITEMS, path, ["cat", "dog"], 2, False),
        [1, 0, None],
    ),
    "pairs.txt": Typed(
        "@|a.png~b c.png~1\na.png~d.png~0\n", _pairs, [[0, 0], [1, 2], [True, False]]
    ),
    "boxes.txt": Typed(
        "2~0.5~0.5~0.25~0.5\n",
        lambda path: read_yolo(path).tolist(),
        [[2, 0.375, 0.25, 0.25, 0.5, 0]],
    ),
    "coco.json": Typed(
        json.dumps(_COCO, indent="~") + "\n", _boxes, {1: [[1, 1.5, 2, 3, 4, 0]]}, False
    ),
}
