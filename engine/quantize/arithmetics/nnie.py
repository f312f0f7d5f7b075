"""HiSilicon NNIE: logarithmic codes, float sums, and 20.12 at the exits.

Each layer quantizes its own inputs from the unrounded result before it. Where all readers agree,
the writer does that for them. docs/nnie-arithmetic.md gives the evidence for each rule.
"""

from msgspec.structs import replace

from engine.errors import InputError
from engine.net import layers
from engine.net.coding import Coding, FixedPoint, Logarithmic, Unrounded
from engine.net.finish import FloatFinish
from engine.net.layers import AnyLayer, Constant, Tensor
from engine.quantize.arithmetics import recurrent
from engine.quantize.arithmetics.base import Arithmetic, in_coding, tabulated
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span
from engine.quantize.recipe import Recipe
from engine.targets.kinds import ROI_POOLS
from engine.targets.recurrent import RECURRENT

EXIT = FixedPoint(12)
# The moves that never quantize. Slice and Concat do.
Rearranging = layers.Reshape | layers.Transpose | layers.Gather | layers.Pad


class Nnie(Arithmetic):
    default_calibrator = "minmax"

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        reason = "NNIE's weights are as wide as their layer's input"
        if recipe.weight_bits not in (None, recipe.bits):
            raise InputError(f"weight_bits {recipe.weight_bits} is not possible: {reason}")
        if recipe.bits == 8 and (alone := recipe.wide_weights - recipe.wide_inputs):
            names = ", ".join(sorted(alone))
            raise InputError(f"wide_weights alone is not possible for {names}: {reason}")

    def coding(self, span: Span, bits: int) -> Coding:
        return Logarithmic.holding(span.magnitude, bits)

    def fuses(self, layer: layers.Finished, activation: layers.Recode) -> bool:
        return isinstance(layer, layers.Convolution | layers.Dense | layers.Elementwise)

    def tied(self, layer: AnyLayer) -> tuple[Tensor, ...]:
        keeps_values = isinstance(layer, layers.Reshape | layers.Transpose)
        return (*layer.inputs, layer.output) if keeps_values else ()

    def input_codings(self, layer: AnyLayer, demands: Demands) -> list[Coding]:
        stored = layer.inputs[0].coding
        only_picks = isinstance(layer, layers.Reshape | layers.Transpose | layers.Gather)
        if only_picks and isinstance(stored, Logarithmic):
            return [stored]
        return [self.read_coding(layer, tensor.name, demands) for tensor in layer.inputs]

    def read_coding(self, reader: AnyLayer, tensor: str, demands: Demands) -> Coding:
        """What a layer makes of one of its inputs."""
        if _passes_values(reader, demands):
            return self.output_coding(reader, demands)
        is_unpacking = isinstance(reader, layers.Recode) and reader.kind in RECURRENT.values()
        if reader.kind == "scale" or is_unpacking:
            return Unrounded()
        is_boxes = reader.kind in ROI_POOLS.values() and tensor == reader.inputs[1].name
        if is_boxes or isinstance(reader, layers.Recurrent):
            return EXIT
        return self.coding(demands.spans[tensor], read_bits(reader, demands))

    def output_coding(self, layer: AnyLayer, demands: Demands) -> Coding:
        name = layer.output.name
        wanted = {self.read_coding(reader, name, demands) for reader in demands.readers[name]}
        if name in demands.exits:
            wanted.add(EXIT)
        return wanted.pop() if len(wanted) == 1 else Unrounded()

    def exit_coding(self, tensor: Tensor) -> Coding:
        is_index = tensor.coding.dtype == "int64"
        return tensor.coding if is_index else EXIT

    def lower(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        if isinstance(layer, layers.Function):
            return [tabulated(layer)]
        if isinstance(layer, layers.Recurrent):
            return [self._recurrent(layer, demands)]
        source = layer.inputs[0].coding
        if isinstance(layer, layers.Convolution | layers.Dense) and isinstance(source, Logarithmic):
            return [replace(layer, weights=self._coded(layer.weights, source.bits))]
        if isinstance(layer, layers.MatMul) and layer.constant is not None:
            return [replace(layer, constant=self._coded(layer.constant, read_bits(layer, demands)))]
        return [layer]

    def _coded(self, constant: Constant, bits: int) -> Constant:
        values = constant.decode()
        coding = self.coding(Span.of(values), bits)
        return Constant(coding.encode(values), coding)

    def _recurrent(self, layer: layers.Recurrent, demands: Demands) -> layers.Recurrent:
        """Assumed: each step's product is a dense layer's, and gives the gates 20.12."""
        bits = read_bits(layer, demands)

        def product(dense: layers.Dense) -> layers.Dense:
            weights = self._coded(dense.weights, bits)
            return replace(dense, weights=weights, output=in_coding(dense.output, EXIT))

        fed = self.coding(recurrent.fed_span(layer, demands), bits)
        state = recurrent.state_coding(layer, demands)
        return recurrent.lowered_steps(layer, state, fed, product, lambda recode: recode)

    def lower_move(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        """A Concat's inputs each have their own offset, and are recoded for its readers."""
        if len({tensor.coding for tensor in layer.inputs}) == 1:
            return super().lower_move(layer, demands)
        coding = self.output_coding(layer, demands)
        recodes = {t: _recode_for(layer, t, coding) for t in layer.inputs if t.coding != coding}
        inputs = tuple(recodes[t].output if t in recodes else t for t in layer.inputs)
        output = in_coding(layer.output, coding)
        return [*recodes.values(), replace(layer, inputs=inputs, output=output)]


def _passes_values(layer: AnyLayer, demands: Demands) -> bool:
    if isinstance(layer, layers.Concat):
        return any(reader.kind == "normalize" for reader in demands.readers[layer.output.name])
    return isinstance(layer, Rearranging)


def read_bits(layer: AnyLayer, demands: Demands) -> int:
    is_wide = any(_is_kept_wide(tensor.name, demands) for tensor in layer.inputs)
    return 16 if is_wide else demands.read_bits(layer)


def _is_kept_wide(tensor: str, demands: Demands) -> bool:
    """Whether the user asked for 16 bits of its writer: here only its readers can give that."""
    writer = demands.writers.get(tensor)
    if writer is None:
        return False
    if not demands.recipe.wide_outputs.isdisjoint(writer.sources):
        return True
    return _passes_values(writer, demands) and any(
        _is_kept_wide(source.name, demands) for source in writer.inputs
    )


def _recode_for(concat: AnyLayer, tensor: Tensor, coding: Coding) -> layers.Recode:
    # Rounded twice, it is no longer the value that other readers know under the tensor's name.
    name = f"{tensor.name}~{concat.output.name}"
    return layers.Recode(
        name=name,
        kind="requantize",
        sources=concat.sources[:1],
        inputs=(tensor,),
        output=Tensor(name, tensor.shape, coding),
        finish=FloatFinish(),
    )
