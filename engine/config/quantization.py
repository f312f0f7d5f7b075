"""The settings that decide a network's codes."""

import math
from typing import Literal

from pydantic import field_validator

from engine.config.setting import QUANTIZATION, Settings, setting

Calibrator = Literal["minmax", "percentile", "kl", "mse"]
Effort = Literal["fast", "best"]
Precision = Literal["8", "16", "auto", "marked"]
Scheme = Literal["per_tensor", "power_of_two", "per_channel"]


class Quantization(Settings):
    target: str | None = setting(
        None,
        QUANTIZATION,
        "Target",
        "A built-in target or a target file. The default is the usual chip of the config or "
        "the model, else int8.",
    )
    precision: Precision = setting(
        "8",
        QUANTIZATION,
        "Precision",
        "Bits of each activation.",
        {
            "labels": {
                "8": "8 bits",
                "16": "16 bits",
                "auto": "16 bits where they pay",
                "marked": "16 bits in layers marked _hp",
            }
        },
    )
    effort: Effort = setting(
        "fast",
        QUANTIZATION,
        "Effort",
        "Best also equalizes channels and fits the weights' rounding to the samples. "
        "It changes the weights, so the board needs the exported model.",
        {"labels": {"fast": "Fast", "best": "Best accuracy"}},
    )
    latency_budget: float | None = setting(
        None,
        QUANTIZATION,
        "Latency budget",
        "With precision auto: the most latency, as a multiple of that in 8 bits. "
        "It is 1.3 unless an accuracy goal is set.",
        ge=1,
        le=100,
    )
    accuracy_goal: float | None = setting(
        None,
        QUANTIZATION,
        "Accuracy goal",
        "With precision auto: the outputs' SQNR, in dB, at which no more layers are widened.",
        ge=1,
        le=200,
    )
    calibrator: Calibrator | None = setting(
        None,
        QUANTIZATION,
        "Calibrator",
        "How a range is chosen: the extremes, a percentile, the least KL divergence, "
        "or the least squared error. The default depends on the target.",
        {
            "labels": {
                "minmax": "Minimum and maximum",
                "percentile": "Percentile",
                "kl": "Least KL divergence",
                "mse": "Least squared error",
            }
        },
    )
    percentile: float = setting(
        99.999,
        QUANTIZATION,
        "Percentile",
        "The share of values that the percentile calibrator keeps in range.",
        ge=90,
        le=100,
    )
    toolchain: str | None = setting(
        None,
        QUANTIZATION,
        "Toolchain",
        "For a chip that has several. NVDLA has nvidia, the default, and tengine.",
    )
    scheme: Scheme | None = setting(
        None,
        QUANTIZATION,
        "Weight scales",
        "The default is the target's own.",
        {
            "labels": {
                "per_tensor": "One for each layer",
                "power_of_two": "One for each layer, a power of two",
                "per_channel": "One for each channel",
            }
        },
    )
    weight_bits: int | None = setting(
        None,
        QUANTIZATION,
        "Weight bits",
        "Fewer bits than the stored 8 or 16, on TI's chips.",
        ge=4,
        le=16,
    )
    sparsity: float = setting(
        0.0,
        QUANTIZATION,
        "Sparsity",
        "The share of each dense layer's weights, the smallest, that is set to zero.",
        ge=0,
        le=1,
    )
    wide_inputs: tuple[str, ...] = setting(
        (), QUANTIZATION, "16-bit inputs", "Layers that read 16 bits."
    )
    wide_outputs: tuple[str, ...] = setting(
        (), QUANTIZATION, "16-bit outputs", "Layers that write 16 bits."
    )
    wide_weights: tuple[str, ...] = setting(
        (), QUANTIZATION, "16-bit weights", "Layers whose weights have 16 bits."
    )
    ranges: tuple[str, ...] = setting(
        (), QUANTIZATION, "Ranges", "The lowest and highest value of a layer's output: conv1=-2:6."
    )
    cpu_layers: tuple[str, ...] = setting(
        (), QUANTIZATION, "CPU layers", "Layers to keep on the CPU, in float."
    )
    cpu_types: tuple[str, ...] = setting(
        (), QUANTIZATION, "CPU layer types", "Types of layer to keep on the CPU: MaxPool, Softmax."
    )
    substitutions: tuple[str, ...] = setting(
        (),
        QUANTIZATION,
        "Substitutions",
        "Replacements that change what the network computes, such as relu6_to_relu. "
        "The diagnosis offers those that help, with their cost.",
    )

    @field_validator("ranges")
    @classmethod
    def _readable(cls, ranges: tuple[str, ...]) -> tuple[str, ...]:
        for text in ranges:
            parse_range(text)
        return ranges


def parse_range(text: str) -> tuple[str, float, float]:
    name, _, ends = text.rpartition("=")
    try:
        low, high = map(float, ends.split(":"))
    except ValueError:
        low = high = math.nan
    if not name.strip() or not -math.inf < low < high < math.inf:
        raise ValueError(f"'{text}' is not a range such as conv1=-2:6")
    return name.strip(), low, high
