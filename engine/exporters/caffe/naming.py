"""Names for a net's layers and blobs: the user's own where a toolchain can take them."""

import re
from collections.abc import Iterable, Mapping

from engine.exporters.caffe.net import Net
from engine.exporters.names import UniqueNames, safe_name
from engine.targets.marks import CPU, HIGH_PRECISION, REPORT

_PLAIN = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_./-]*")
_OLD_MARKS = re.compile(f"({HIGH_PRECISION}|{CPU}|{REPORT})+$")
_NUMBER_ROOM = 5


class _Names:
    def __init__(self, net: Net, taken: Iterable[str] = ()) -> None:
        self._flavour, self._unique = net.flavour, UniqueNames(taken, spell=str)

    def new(self, wanted: str, mark: str = "") -> str:
        """A long name keeps its end, which is where exporters' paths differ."""
        stem = wanted if _PLAIN.fullmatch(wanted) else safe_name(wanted[-50:])
        if self._flavour.reads_marks:
            stem = _OLD_MARKS.sub("", stem) or "unnamed"
        room = self._flavour.longest_name - len(mark)
        name = self._unique.new(stem)
        if len(name) > room:
            name = self._unique.new(safe_name(stem[_NUMBER_ROOM + 2 - room :]))
        return name + mark


def name_everything(net: Net, marks: Mapping[str, str], outputs_name_layers: bool) -> None:
    """With `outputs_name_layers`, an output's last layer is named as the output: OpenCV and some
    toolchains find results by their layers."""
    _name_blobs(net)
    # OpenCV calls a Convolution by its top, so no other layer may have that name.
    owners = {layer.tops[0].name: layer for layer in net.layers if layer.type == "Convolution"}
    names = _Names(net, owners)
    last = {top: layer for layer in net.layers for top in layer.tops}
    ends = [*net.inputs.values(), *(net.outputs.values() if outputs_name_layers else ())]
    wanted = {last[blob]: blob.name for blob in ends}
    for layer in (*wanted, *(layer for layer in net.layers if layer not in wanted)):
        name, mark = wanted.get(layer, layer.name), marks.get(layer.result, "")
        bare = _OLD_MARKS.sub("", name) if net.flavour.reads_marks else name
        is_own = owners.get(bare) is layer and len(bare + mark) <= net.flavour.longest_name
        layer.name = bare + mark if is_own else names.new(name, mark)


def _name_blobs(net: Net) -> None:
    names = _Names(net)
    read = {blob for layer in net.layers for blob in layer.bottoms if blob not in layer.tops}
    for tensor, blob in (net.inputs | net.outputs).items():
        blob.name = names.new(tensor, REPORT if blob in read and tensor in net.outputs else "")
    tops = [(top, layer) for layer in net.layers for top in layer.tops]
    for top, layer in sorted(tops, key=lambda pair: not pair[0].tensor):
        top.name = top.name or names.new(top.tensor or layer.name)
