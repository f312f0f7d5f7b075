"""What a target file states: what a chip can run, within which limits, in which arithmetic."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

import msgspec
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from engine.config.fields import did_you_mean
from engine.config.quantization import Scheme
from engine.net.hardware import Hardware
from engine.targets.vocabulary import FACTS, KINDS, Scope

Evidence = Literal["verified", "published", "assumed"]
Value = bool | int | float | str

# What becomes of a layer that breaks a rule; docs/targets.md has the table.
Effect = Literal["impossible", "fallback", "refused", "miscomputed", "caution"]


def _among(known: Collection[str], what: str) -> AfterValidator:
    def validate(word: str) -> str:
        if word not in known:
            hint = did_you_mean(word, known) or " docs/layers.md lists them."
            raise ValueError(f"unknown {what} '{word}'.{hint}")
        return word

    return AfterValidator(validate)


Kind = Annotated[str, _among(KINDS, "kind")]
FactName = Annotated[str, _among(FACTS, "fact")]
Setting = Annotated[
    str, _among(("arithmetic", "precisions", "schemes", "cpu_fallback", "shortest_run"), "setting")
]
Format = Annotated[str, _among(("caffe", "onnx", "tflite", "tensorflow", "tmfile"), "format")]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Claim(Table):
    evidence: Evidence
    source: str = ""


class HardwareFact(Table):
    """One field of Hardware. A fitted value was chosen so that estimates meet board timings."""

    value: Any
    evidence: Literal[Evidence, "fitted"] = "assumed"
    source: str = ""

    @model_validator(mode="before")
    @classmethod
    def _may_be_bare(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"value": given}


class LayerTypes(Claim):
    """Layer types of one source format that the vendor's toolchain knows by name."""

    npu: tuple[str, ...] = ()
    cpu: tuple[str, ...] = ()
    complete: bool = False  # whether it refuses every other type


class Rule(Claim):
    fact: FactName
    kinds: tuple[Kind, ...] = ()  # none stands for all
    except_kinds: tuple[Kind, ...] = ()
    types: tuple[str, ...] = ()  # of source layers
    when: dict[FactName, tuple[Value, ...]] = {}
    min: float | None = None
    max: float | None = None
    one_of: tuple[Value, ...] = ()
    none_of: tuple[Value, ...] = ()
    equal: bool = False  # on both axes
    effect: Effect = "impossible"
    fix: str

    @property
    def scope(self) -> Scope:
        return FACTS[self.fact].scope

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        bounds = tuple(bound for bound in (self.min, self.max) if bound is not None)
        if not (bounds or self.one_of or self.none_of or self.equal):
            raise ValueError("a rule needs a limit: min, max, one_of, none_of or equal")
        if len(bounds) == 2 and bounds[0] > bounds[1]:
            raise ValueError("min is above max")
        if (self.kinds or self.except_kinds) and self.scope != "operation":
            raise ValueError(f"'{self.fact}' is a fact of a {self.scope}, so kinds do not apply")
        counts = self.fact in ("layers", "segment_layers")
        if self.types and self.scope != "layer" and not counts:
            raise ValueError(f"'{self.fact}' is no fact of a source layer, so types do not apply")
        _require_type(self.fact, bounds + self.one_of + self.none_of)
        for fact, values in self.when.items():
            if FACTS[fact].scope != self.scope and fact != "format":
                raise ValueError(f"'{fact}' and '{self.fact}' are not facts of the same thing")
            _require_type(fact, values)
        return self


def _require_type(fact: str, values: tuple[Value, ...]) -> None:
    wanted = FACTS[fact].type
    for value in values:
        if (float if type(value) is int else type(value)) is not wanted:
            words = {float: "a number", str: "text", bool: "true or false"}[wanted]
            raise ValueError(f"'{fact}' is {words}, and cannot be compared with {value!r}")


class Target(Table):
    """A chip, as one of its toolchains offers it."""

    version: Literal[1]
    name: str = Field(min_length=1)
    title: str
    description: str = ""
    arithmetic: str
    precisions: tuple[Literal[8, 16], ...] = Field(min_length=1)
    schemes: tuple[Scheme, ...] = Field(min_length=1)  # the first is the default
    reads_marks: bool = False
    # What the vendor's flow moves to the CPU by itself: "layers" are those of kinds it lacks.
    cpu_fallback: Literal["none", "layers", "all"] = "none"
    shortest_run: int = Field(1, ge=1)  # of layers worth offloading, if none of them is dense
    toolchain: str | None = None
    toolchains: tuple[str, ...] = ()
    basis: dict[Setting, Claim] = {}
    layers: dict[Kind, Claim]
    host_layers: dict[Kind, Claim] = {}  # which the vendor's flow runs on the CPU
    layer_types: dict[Format, LayerTypes] = {}
    rules: dict[str, Rule] = {}
    fixes: dict[str, str] = {}  # for what is missing, by kind or by source layer type
    hardware_facts: dict[str, HardwareFact] = Field({}, alias="hardware")

    @property
    def hardware(self) -> Hardware:
        """What the file does not state is the nominal NPU's."""
        values = {key: fact.value for key, fact in self.hardware_facts.items()}
        return msgspec.convert(values, Hardware)
