"""The settings of an evaluation on a whole test set."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from engine.config.setting import RESULTS, Settings, setting


class EvaluationSettings(Settings):
    ground_truth: Path | None = setting(
        None,
        RESULTS,
        "Ground truth",
        "What the test samples really show: a table of classes, COCO JSON, a folder of YOLO text "
        "files or of masks, or a file of face pairs.",
        {"kind": "samples", "patterns": ["*.json", "*.txt", "*.csv"]},
    )
    evaluation_count: PositiveInt | None = setting(
        None, RESULTS, "Evaluation limit", "Evaluate no more than this many test samples."
    )
    evaluation_threshold: float = setting(
        0.01,
        RESULTS,
        "Evaluation threshold",
        "The least score of a box that counts towards mAP.",
        ge=0,
        le=1,
    )
    coco_classes: Literal["auto", "name", "order", "id", "id_minus_1"] = setting(
        "auto",
        RESULTS,
        "COCO classes",
        "How the model's classes map to a COCO file's categories: by the names in labels, by "
        "their order (80 classes), or by their ids (91, or 90 from 0).",
        {
            "labels": {
                "auto": "Automatic",
                "name": "By name",
                "order": "By order",
                "id": "By id",
                "id_minus_1": "By id minus 1",
            }
        },
    )
