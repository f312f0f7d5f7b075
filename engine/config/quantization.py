"""The settings that decide a network's codes."""

from typing import Literal

from engine.config.setting import QUANTIZATION, Settings, setting

Calibrator = Literal["minmax", "percentile", "kl", "mse"]
Precision = Literal["8", "16", "marked"]
Scheme = Literal["per_tensor", "power_of_two", "per_channel"]


class Quantization(Settings):
    target: str | None = setting(
        None, QUANTIZATION, "Target", "A built-in target or a target file. The default is int8."
    )
    precision: Precision = setting(
        "8",
        QUANTIZATION,
        "Precision",
        "Bits of each activation.",
        {"labels": {"8": "8 bits", "16": "16 bits", "marked": "16 bits in layers marked _hp"}},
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
    cpu_layers: tuple[str, ...] = setting(
        (), QUANTIZATION, "CPU layers", "Layers to keep on the CPU, in float."
    )
    cpu_types: tuple[str, ...] = setting(
        (), QUANTIZATION, "CPU layer types", "Types of layer to keep on the CPU: MaxPool, Softmax."
    )
