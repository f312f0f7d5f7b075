"""The user's choices about how a network is quantized."""

from dataclasses import dataclass, fields
from pathlib import Path

from engine.config.quantization import Calibrator, Scheme


@dataclass(frozen=True)
class Recipe:
    """None leaves a choice to the target. Layers go by their source names, or their tensors'."""

    bits: int = 8
    weight_bits: int | None = None  # if fewer than the stored width
    scheme: Scheme | None = None
    calibrator: Calibrator | None = None
    percentile: float = 99.999
    scale_table: Path | None = None  # stands in for samples
    sparsity: float = 0.0  # the share of each dense layer's weights that is set to zero
    wide_inputs: frozenset[str] = frozenset()  # layers that read 16 bits
    wide_outputs: frozenset[str] = frozenset()  # layers that write 16 bits
    wide_weights: frozenset[str] = frozenset()  # layers whose weights have 16 bits
    on_cpu: frozenset[str] = frozenset()

    def in_words(self) -> str:
        """The width, and each choice that is not the default."""
        words = [f"{self.bits} bits"]
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name != "bits" and value != field.default:
                text = ", ".join(sorted(value)) if isinstance(value, frozenset) else value
                words.append(f"{field.name.replace('_', ' ')}: {text}")
        return "; ".join(words)
