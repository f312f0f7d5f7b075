"""The settings, in each of TI's three forms."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine.exporters.vendor.feeds import Feed
from engine.quantize.recipe import Recipe

RANGES, META, OPTIONS = "ranges.prototxt", "meta_architecture.prototxt", "options.yaml"
IMPORT, INFERENCE = "tidl_import.txt", "tidl_infer.txt"
_FLOAT32 = 6
_CLIP_ACTIVATIONS = 1  # TI's further steps would move weights and biases away from the simulated
_SCALE_TYPES = {"per_tensor": 0, "power_of_two": 1, "per_channel": 4}


@dataclass(frozen=True)
class Settings:
    name: str
    recipe: Recipe
    feeds: Sequence[Feed]
    wide_outputs: Sequence[str]
    wide_weights: Sequence[str]
    on_cpu: Sequence[str]
    is_tuned: bool
    has_ranges: bool
    meta_type: int | None  # if TIDL is to decode the boxes

    @property
    def frames(self) -> int:
        return max(len(self.feeds[0].calibration), 1)

    @property
    def picture(self) -> Feed | None:
        """The one input, if it is fed pictures."""
        return self.feeds[0] if self.feeds[0].steps else None


def import_config(settings: Settings) -> str:
    name, recipe, picture = settings.name, settings.recipe, settings.picture
    keys: dict[str, Any] = {
        "modelType": 2,
        "inputNetFile": f"{name}.onnx",
        "outputNetFile": f"build/tidl_net_{name}.bin",
        "outputParamsFile": f"build/tidl_io_{name}_",
        "numParamBits": recipe.weight_bits or recipe.bits,
        "numFeatureBits": recipe.bits,
        "quantizationStyle": 3 if recipe.scheme == "power_of_two" else 2,
        "calibrationOption": 0 if recipe.calibrator == "minmax" else _CLIP_ACTIVATIONS,
        "outputFeature16bitNamesList": ", ".join(settings.wide_outputs),
        "params16bitNamesList": ", ".join(settings.wide_weights),
    }
    if all(len(feed.shape) == 4 and feed.shape[0] == 1 for feed in settings.feeds):
        for key, axis in (("inNumChannels", 1), ("inHeight", 2), ("inWidth", 3)):
            keys[key] = [feed.shape[axis] for feed in settings.feeds]
    if picture and picture.steps:
        keys |= {"inDataFormat": int(picture.steps.color != "BGR"), "inDataNorm": 1}
        keys |= {"inMean": picture.means(), "inScale": picture.scales()}
    else:
        keys |= dict.fromkeys(("inElementType", "rawDataInElementType"), _FLOAT32)
    keys |= _data("calibration", settings) | {"numFrames": settings.frames}
    if settings.meta_type is not None:
        keys |= {"metaArchType": settings.meta_type, "metaLayersNamesList": META}
    return _assignments(keys)


def inference_config(settings: Settings) -> str:
    name, count = settings.name, len(settings.feeds[0].tests)
    files = {
        "netBinFile": f"build/tidl_net_{name}.bin",
        "ioConfigFile": f"build/tidl_io_{name}_1.bin",
    }
    rest = {"numFrames": max(count, 1), "outData": "build/outputs.bin"}
    return _assignments(files | _data("samples", settings) | rest)


def _data(stem: str, settings: Settings) -> dict[str, Any]:
    if settings.picture:
        return {"inFileFormat": 2, "inData": f"{stem}.txt"}
    return {"inFileFormat": 1, "inData": f"{stem}.raw"}


def _assignments(keys: Mapping[str, Any]) -> str:
    def spelled(value: Any) -> str:
        if isinstance(value, str):
            return f'"{value}"'
        return " ".join(map(str, value)) if isinstance(value, list) else str(value)

    return "".join(f"{key} = {spelled(value)}\n" for key, value in keys.items() if value != "")


def python_options(settings: Settings) -> str:
    """YAML, in the form of TI's model zoo."""
    recipe, picture = settings.recipe, settings.picture
    options: dict[str, Any] = {
        "tensor_bits": recipe.bits,
        **_calibration(settings),
        "advanced_options:calibration_frames": settings.frames,
        "advanced_options:quantization_scale_type": _SCALE_TYPES[recipe.scheme or "per_tensor"],
        "advanced_options:output_feature_16bit_names_list": ", ".join(settings.wide_outputs),
        "advanced_options:params_16bit_names_list": ", ".join(settings.wide_weights),
        "advanced_options:quant_params_proto_path": RANGES if settings.has_ranges else "",
        "deny_list:layer_name": ", ".join(settings.on_cpu),
        "artifacts_folder": "artifacts",
    }
    if settings.meta_type is not None:
        options["object_detection:meta_arch_type"] = settings.meta_type
        options["object_detection:meta_layers_names_list"] = META
    session: dict[str, Any] = {"model_path": f"{settings.name}.onnx"}
    sections: dict[str, Any] = {}
    if picture and picture.steps:
        is_reversed = picture.steps.color == "BGR"
        sections["preprocess"] = {"data_layout": "NCHW", "reverse_channels": is_reversed}
        session |= {"input_mean": picture.means(), "input_scale": picture.scales()}
    session["runtime_options"] = {key: value for key, value in options.items() if value != ""}
    return "".join(_yaml(sections | {"session": session}))


def _calibration(settings: Settings) -> dict[str, int]:
    if settings.recipe.calibrator == "minmax" or (settings.is_tuned and settings.has_ranges):
        return {"accuracy_level": 2}
    switches = {"activation_clipping": 1, "weight_clipping": 0, "bias_calibration": 0}
    return {"accuracy_level": 9} | {f"advanced_options:{k}": on for k, on in switches.items()}


def _yaml(mapping: Mapping[str, Any], indent: str = "") -> list[str]:
    lines = []
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            lines += [f"{indent}{key}:\n", *_yaml(value, f"{indent}  ")]
        else:
            lines.append(f"{indent}{key}: {json.dumps(value, ensure_ascii=False)}\n")
    return lines
