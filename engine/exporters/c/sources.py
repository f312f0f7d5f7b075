"""The C files of a network: the templates filled in, and the runtime as it is."""

import math
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2

from engine.events import log
from engine.exporters.c import syntax
from engine.exporters.c.arena import plan_arena
from engine.exporters.c.kernels import state
from engine.exporters.c.listing import Listing, linear_form
from engine.exporters.c.scope import scope_of
from engine.exporters.markdown import code_span
from engine.exporters.names import safe_names
from engine.exporters.refusals import Refusals
from engine.exporters.source import Source
from engine.net.coding import Linear
from engine.net.layers import Tensor

_PACKAGE = "engine.exporters.c"


@dataclass(frozen=True)
class Port:
    """An input or an output, in the words that the templates need."""

    name: str
    stem: str
    symbol: str
    is_output: bool
    tensor: str
    c_type: str
    count: int
    dimensions: str
    coding: str
    is_coded: bool
    scale: str
    zero_point: int
    initializer: str


class Sources:
    def __init__(self, source: Source, format: str, package: str) -> None:
        """Templates are looked for in `package` first."""
        # The suffix keeps a model called "string" or "npu" from hiding a header or a function.
        self.prefix = f"{source.name}_net"
        if re.match(r"[lt]\d+_", self.prefix):  # as the names of layers and tensors start
            self.prefix = f"n_{self.prefix}"
        refusals = Refusals(format)
        self.scope = scope = scope_of(source.network, refusals)
        self._listing = listing = Listing(plan_arena(scope))
        self.inputs = self._ports(scope.inputs, refusals, is_output=False)
        for number, layer in enumerate(scope.layers):
            listing.begin(number, layer)
            with refusals.at(layer.name):
                state(layer, listing)
        self.outputs = self._ports(scope.outputs, refusals, is_output=True)
        refusals.raise_if_any(source.model.path if source.model else None)
        if scope.cut_off:
            names = ", ".join(scope.output_names)
            log.warning("The C network ends at %s. Its README lists what is cut off", names)
        self._templates = _environment(package)
        self._templates.globals |= {
            "prefix": self.prefix,
            "target": source.network.target,
            "listing": listing,
            "arena_bytes": listing.arena.size,
            "inputs": self.inputs,
            "outputs": self.outputs,
            "cut_off": scope.cut_off,
        }

    def library(self) -> dict[str, bytes | str]:
        """The network, its kernels, and the reader of test files."""
        return {
            f"{self.prefix}.h": self.render("net.h"),
            f"{self.prefix}.c": self.render("net.c"),
            f"{self.prefix}_tables.h": self.render("tables.h"),
            **shipped_files(_PACKAGE, "runtime"),
        }

    def render(self, template: str, **values: Any) -> str:
        return self._templates.get_template(f"{template}.jinja").render(values)

    def _ports(self, tensors: list[Tensor], refusals: Refusals, is_output: bool) -> list[Port]:
        ports, stems = [], safe_names(tensor.name for tensor in tensors)
        for tensor in tensors:
            with refusals.at(tensor.name):
                ports.append(self._port(tensor, stems[tensor.name], is_output))
        return ports

    def _port(self, tensor: Tensor, stem: str, is_output: bool) -> Port:
        coding, declared = linear_form(tensor.coding), self._listing.tensor(tensor)
        shape = f"(const int32_t[]){syntax.initializer(tensor.shape)}" if tensor.shape else "NULL"
        texts = map(syntax.string, (tensor.name, stem))
        return Port(
            name=tensor.name,
            stem=stem,
            symbol=f"{self.prefix}_{'out' if is_output else 'in'}_{stem}",
            is_output=is_output,
            tensor=declared,
            c_type=syntax.c_type(coding.dtype),
            count=math.prod(tensor.shape),
            dimensions=" x ".join(map(str, tensor.shape)) or "one number",
            coding=str(tensor.coding),
            is_coded=isinstance(tensor.coding, Linear),
            scale=syntax.real(coding.scale),
            zero_point=coding.zero_point,
            initializer=syntax.initializer([*texts, len(tensor.shape), shape, f"&{declared}"], 4),
        )


def shipped_files(package: str, folder: str) -> dict[str, bytes | str]:
    entries = sorted((files(package) / folder).iterdir(), key=lambda entry: entry.name)
    return {entry.name: entry.read_bytes() for entry in entries if entry.name[-2:] in (".c", ".h")}


def _environment(package: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in (package, _PACKAGE)]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"quoted": syntax.quoted, "string": syntax.string, "code": code_span}
    return environment
