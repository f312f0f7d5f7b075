"""What a TIDL bundle says of itself."""

from collections.abc import Sequence

from engine.exporters.tidl import configs
from engine.exporters.vendor import wording
from engine.exporters.vendor.feeds import preparation
from engine.graph.model import Model

_STEPS = """\
`{name}.onnx` is the float model with this chip's rewrites, at opset 11. In this folder, use either
of TI's flows. With edgeai-tidl-tools, whose options are in `options.yaml`:

    python compile.py

With the importer and the emulator of the Processor SDK RTOS, for which you may have to add your
SDK's `perfSimConfig` and tool paths to `tidl_import.txt`:

    mkdir build
    tidl_model_import.out tidl_import.txt
    PC_dsp_test_dl_algo.out s:tidl_infer.txt

To simulate this very bundle, with `--job import` for the importer's config:

    npu-studio run ."""
_RANGES = """\
`ranges.prototxt` holds the simulated ranges, for the Python flow; the importer measures its own.
TI's compiler may add or merge layers. If it rejects the file, move that away, compile once so that
TI's tools write theirs, and copy each `min` and `max` into it by the layer's name."""
_NO_RANGES = """\
TI's tools measure their own ranges: they take a ranges file only for a symmetric network that is
wholly on the NPU."""
TUNING_AT_RISK = (
    "TI's tools take no ranges for this network and measure their own, so they will round its "
    "tuned weights again. That can cost all that tuning gained, and more: run the bundle here with "
    "`npu-studio run BUNDLE`, and compare it with one exported with effort fast and a set precision"
)
_MORE_CALIBRATION = """\
The configs ask for none of TI's weight clipping and bias calibration, since the simulation had
none of them. `calibrationOption = 7` or `accuracy_level: 1` turns them on, and may do better."""
_OPTIONAL_DECODING = """\
To have TIDL decode the boxes, set `metaArchType = {type}` and `metaLayersNamesList =
"meta_architecture.prototxt"`, or the Python options of the same meaning. TIDL is assumed to apply
the sigmoids itself, so the heads that the file names must not have been through any."""


def readme(
    settings: configs.Settings, model: Model, dropped: Sequence[str], meta_type: int | None
) -> str:
    ends = (
        {name: wording.End(name, shape) for name, shape in side.items()}
        for side in (model.inputs, model.outputs)
    )
    notes = [_RANGES if settings.has_ranges else _NO_RANGES]
    if settings.is_tuned and not settings.has_ranges:
        notes.append(f"{TUNING_AT_RISK}.")
    if settings.on_cpu:
        notes.append("Some layers stay on the Arm core, which only the Python flow allows.")
    if settings.recipe.scheme == "per_channel":
        notes.append("Only the Python options ask for a scale for each channel.")
    if meta_type and settings.meta_type is None:
        notes.append(_OPTIONAL_DECODING.format(type=meta_type))
    return wording.paragraphs(
        _STEPS.format(name=settings.name),
        wording.ends_table(next(ends), next(ends)),
        wording.cut_off(dropped),
        preparation(settings.feeds),
        wording.TUNED if settings.is_tuned else _MORE_CALIBRATION,
        *notes,
        "This bundle was not tried with TI's tools, which are not part of NPU Studio.",
    )
