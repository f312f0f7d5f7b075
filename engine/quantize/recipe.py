"""The user's choices about how a network is quantized."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from engine.config.quantization import Calibrator, Effort, Scheme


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
    substitutions: frozenset[str] = frozenset()  # of those in fitting/substitutions.py
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by tensor
    effort: Effort = "fast"
    chooses_widths: bool = False
    latency_budget: float | None = None  # as a ratio to the network in 8 bits
    accuracy_goal: float | None = None  # the outputs' SQNR in dB
    draws_curve: bool = False  # whether other choices of widths are measured too

    def in_words(self) -> str:
        """The width, and each choice that is not the default."""
        words = [f"{self.bits} bits"]
        for name, usual in vars(Recipe(self.bits, draws_curve=self.draws_curve)).items():
            if (value := getattr(self, name)) != usual:
                text = ", ".join(sorted(value)) if isinstance(value, frozenset) else value
                words.append(f"{name.replace('_', ' ')}: {text}")
        return "; ".join(words)
