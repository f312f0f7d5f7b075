"""The simulator's side: the tensors that a dump can stand for, and their values on one sample."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.analysis.dumps.nnie import CONVERSIONS, Dumper
from engine.graph.values import Shape
from engine.net.coding import FixedPoint, Logarithmic, Unrounded
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuLayer, Network
from engine.net.preprocessing import Preprocessing
from engine.simulate.functional import Simulator, fed


@dataclass(frozen=True, eq=False)
class Site:
    """One value of the network: an input, or a layer's output."""

    place: int  # in running order
    label: str  # unique
    index: int | None  # in Network.layers()
    layer: AnyLayer | CpuLayer | None  # None for an input
    versions: list[Tensor]  # as it is written, then in each coding that it is converted to

    @property
    def shape(self) -> Shape:
        return self.versions[0].shape

    @property
    def names(self) -> list[str]:
        """Those that mean this very value, and none from the middle of a fused layer."""
        last = (self.layer.sources or (self.layer.name,))[-1:] if self.layer else ()
        return [self.versions[0].name, *last]


def sites_of(network: Network) -> list[Site]:
    written: list[tuple[Tensor, int | None, AnyLayer | CpuLayer | None]] = []
    versions = {tensor: [tensor] for tensor in network.inputs}
    first_conversion: dict[Tensor, int] = {}
    for index, layer in enumerate(network.layers()):
        if layer.kind in CONVERSIONS and not isinstance(layer, CpuLayer):
            versions[layer.output] = versions[layer.inputs[0]]
            versions[layer.output].append(layer.output)
            first_conversion.setdefault(layer.inputs[0], index)
            continue
        for tensor in layer.outputs if isinstance(layer, CpuLayer) else (layer.output,):
            versions[tensor] = [tensor]
            written.append((tensor, index, layer))
    written[:0] = [(tensor, first_conversion.get(tensor), None) for tensor in network.inputs]
    titles = [(layer or tensor).name for tensor, _, layer in written]
    uses, sites = Counter(titles), list[Site]()
    for title, (tensor, at, writer) in zip(titles, written, strict=True):
        is_plain = uses[title] == 1 or title == tensor.name
        label = title if is_plain else f"{title}:{tensor.name}"
        sites.append(Site(len(sites), label, at, writer, versions[tensor]))
    return sites


_Table = dict[tuple[bool, str], list[Site]]


class Names:
    """Finds sites by a name as tools spell it in files: with `_` for `/`, or without a mark."""

    def __init__(self, sites: list[Site]) -> None:
        self._by_tensor = {tensor: site for site in sites for tensor in site.versions}
        self._exact: _Table = defaultdict(list)
        self._fused: _Table = defaultdict(list)
        self._by_layer: _Table = defaultdict(list)
        for site in sites:
            own = (site.layer.name, *site.layer.sources) if site.layer else ()
            for table, names in (
                (self._exact, site.names),
                (self._fused, own),
                (self._by_layer, own[:1]),
            ):
                for key in dict.fromkeys(key for name in names for key in _keys(name)):
                    table[key].append(site)

    def exact(self, name: str) -> list[Site]:
        return _look_up(self._exact, name)

    def of_layer(self, name: str) -> list[Site]:
        return _look_up(self._by_layer, name)

    def fused(self, name: str) -> list[Site]:
        """The outputs of layers that stand for this one among others."""
        return _look_up(self._fused, name)

    def read_by(self, name: str, slot: int) -> list[Site]:
        inputs = [site.layer.inputs for site in self.of_layer(name) if site.layer]
        found = (self._by_tensor.get(tensors[slot]) for tensors in inputs if slot < len(tensors))
        return list(dict.fromkeys(site for site in found if site))


def _keys(name: str) -> list[tuple[bool, str]]:
    """The strict spelling, then the loose one."""
    strict = re.sub(r"\W", "_", unicodedata.normalize("NFC", name))
    return [
        (True, strict),
        (False, re.sub("(_hp|_report|_cpu)+$", "", strict.casefold()).strip("_")),
    ]


def _look_up(table: _Table, name: str) -> list[Site]:
    name = re.sub(r"~\d+$", "", name)  # how our writer keeps like names apart
    return next((table[key] for key in _keys(name) if key in table), [])


class Simulated:
    """One sample's run. It goes only as far as the tensors that are asked for."""

    def __init__(
        self,
        simulator: Simulator,
        inputs: Mapping[str, np.ndarray],
        preprocessing: Mapping[str, Preprocessing],
        row: int = 0,
        threads: int = 1,
    ) -> None:
        self.preprocessing, self._row, self._threads = preprocessing, row, threads
        self._codes = fed(simulator.network, inputs)
        self._steps = iter(simulator.traced_steps)
        on_npu = [layer for layer in simulator.network.layers() if not isinstance(layer, CpuLayer)]
        self._dumper = Dumper(on_npu, self._codes)

    def codes(self, tensor: Tensor) -> np.ndarray:
        while tensor not in self._codes:
            step = next(self._steps)
            results = step.compute([self._codes[each] for each in step.inputs], self._threads)
            self._codes.update(zip(step.outputs, results, strict=True))
        return self._codes[tensor]

    def fixed_point(self, site: Site) -> np.ndarray:
        """In 20.12. With logarithmic codes, that is the result before a reader rounds it."""
        tensor, layer = site.versions[0], site.layer
        codes = self.codes(tensor)
        is_npu_result = isinstance(tensor.coding, Logarithmic | Unrounded | FixedPoint)
        if is_npu_result and layer is not None and not isinstance(layer, CpuLayer):
            return self._dumper.result(layer)
        return FixedPoint().encode(tensor.coding.decode(codes))

    def part(self, array: np.ndarray, size: int) -> np.ndarray:
        """The whole batch, or the sample's own row if that is all that a dump holds."""
        if array.size == size or not array.ndim:
            return array
        return array[min(self._row, len(array) - 1)][None]
