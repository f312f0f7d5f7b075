"""Train the detection example on scenes composed from Fashion-MNIST, and write its folder.

    python -m scripts.examples.detector [--data FOLDER]

Needs NPU Studio and PyTorch. It takes about four minutes on one core.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from scripts.examples import detector_net
from scripts.examples.common import (
    CREDIT,
    EXAMPLES,
    LABELS,
    PIXEL_SCALE,
    SEED,
    Split,
    add_data_option,
    read_split,
    write_labels_and_licence,
    write_project,
    write_text,
)
from scripts.examples.scenes import HEIGHT, WIDTH, Scene, compose

FOLDER = EXAMPLES / "fashion_detector"
TITLE = "Fashion detector"
DESCRIPTION = "A small detector with a YOLOX head that finds and names clothes in a scene."
STEPS, BATCH = 3600, 8
CALIBRATION_COUNT, SAMPLE_COUNT = 16, 32

README = """\
# {title}

{description}
`scripts/examples/detector.py` trained its {parameters:,} parameters on {scenes:,} scenes.
`npu-studio evaluate` measures its mAP, in float and quantized.

| File | What it holds |
|---|---|
| `calibration/` | {calibration} scenes composed from training pictures |
| `samples/` | {samples} scenes composed from test pictures, whatever the net makes of them |
| `samples.json` | Their true boxes, in COCO's format, as the script placed them |
| `labels.txt` | The class names |

The articles and labels are {credit}
"""


def train(split: Split) -> detector_net.Detector:
    torch.manual_seed(SEED)
    random = np.random.default_rng(SEED)
    net = detector_net.Detector().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(net.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, STEPS, pct_start=0.15)
    for step in range(1, STEPS + 1):
        scenes = [compose(*split, random) for _ in range(BATCH)]
        inputs = torch.tensor(np.stack([scene.pixels[None] for scene in scenes])) * PIXEL_SCALE
        truth = torch.tensor(np.stack([detector_net.wanted(scene) for scene in scenes]))
        loss = detector_net.loss(net(inputs), truth)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 200 == 0:
            print(f"step {step} of {STEPS}: loss {loss.item():.3f}", flush=True)
    return net.eval()


def write_scenes(folder: Path, split: Split, count: int) -> dict[str, Scene]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    random = np.random.default_rng([SEED, count])
    scenes = {f"scene_{number:02}.png": compose(*split, random) for number in range(count)}
    for name, scene in scenes.items():
        Image.fromarray(scene.pixels).save(folder / name, optimize=True)
    return scenes


def coco_json(scenes: dict[str, Scene]) -> str:
    images, annotations = [], []
    for number, (name, scene) in enumerate(scenes.items(), 1):
        images.append({"id": number, "file_name": name, "width": WIDTH, "height": HEIGHT})
        for corners, label in zip(scene.boxes.astype(int).tolist(), scene.classes, strict=True):
            left, top, right, bottom = corners
            ids = {"id": len(annotations) + 1, "image_id": number, "category_id": label + 1}
            width, height = right - left, bottom - top
            box = {"bbox": [left, top, width, height], "area": width * height, "iscrowd": 0}
            annotations.append(ids | box)
    categories = [{"id": number, "name": name} for number, name in enumerate(LABELS, 1)]
    tables = {"images": images, "annotations": annotations, "categories": categories}
    return json.dumps(tables).replace("}, ", "},\n") + "\n"


def write_job(net: detector_net.Detector) -> None:
    job = {
        "name": FOLDER.name,
        "model": "detector.onnx",
        "calibration": "calibration",
        "samples": "samples",
        "labels": "labels.txt",
        "ground_truth": "samples.json",
        "resize": "letterbox",
        "fill": 0,
        "scale": [PIXEL_SCALE],
        "box_form": "yolox",
    }
    write_project(FOLDER, TITLE, DESCRIPTION, job)
    write_labels_and_licence(FOLDER)
    readme = README.format(
        credit=CREDIT,
        title=TITLE,
        description=DESCRIPTION,
        parameters=sum(parameter.numel() for parameter in net.parameters()),
        scenes=STEPS * BATCH,
        calibration=CALIBRATION_COUNT,
        samples=SAMPLE_COUNT,
    )
    write_text(FOLDER / "README.md", readme)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the detection example.")
    add_data_option(parser)
    data = parser.parse_args().data
    torch.set_num_threads(1)  # the order of sums, and so the weights, depend on the thread count
    training, test = read_split(data, "train"), read_split(data, "t10k")
    net = train(training)
    FOLDER.mkdir(exist_ok=True)
    detector_net.export(net, FOLDER / "detector.onnx")
    write_scenes(FOLDER / "calibration", training, CALIBRATION_COUNT)
    scenes = write_scenes(FOLDER / "samples", test, SAMPLE_COUNT)
    write_text(FOLDER / "samples.json", coco_json(scenes))
    write_job(net)


if __name__ == "__main__":
    main()
