"""Which layer each dump is of. Where that is in doubt, the file stays unpaired."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from difflib import get_close_matches

from engine.analysis.dumps.findings import DIVERGES_DB, How
from engine.analysis.dumps.folder import Dump
from engine.analysis.dumps.measuring import IDENTICAL_DB, fits, has_shape, measure
from engine.analysis.dumps.sites import Names, Simulated, Site
from engine.errors import InputError
from engine.events import track
from engine.vision.preprocess import in_words

_MARGIN_DB = 6.0  # by which the best layer must lead the next
_NAMES_SHOWN = 4
_MOST_BYTES_EACH = 64  # of a file for each number, padding and long digits included
_ALWAYS_READ_BYTES = 16 * 2**20


class Matching:
    """Names and shapes settle what they can at once. `finish` does the rest, with values."""

    def __init__(self, dumps: list[Dump], sites: list[Site], given: Mapping[str, str]) -> None:
        self.paired: dict[Dump, tuple[Site, How]] = {}
        self.refused: dict[Dump, str] = {}
        self.open: dict[Dump, list[Site]] = {}  # with the layers that each may be of
        self.choices: dict[Dump, list[Site]] = {}
        self._doubted: dict[Dump, str] = {}  # only agreement may pair these; else why not
        self._sites, self._names = sites, Names(sites)
        wishes = {_dump_named(file, dumps): layer for file, layer in given.items()}
        largest = max((math.prod(site.shape) for site in sites), default=0)
        most_bytes = max(_MOST_BYTES_EACH * largest, _ALWAYS_READ_BYTES)
        for dump in track(dumps, "Reading dumps"):
            try:
                for each in filter(None, (dump, dump.twin)):
                    each.read(most_bytes)
                self.choices[dump] = [site for site in sites if fits(dump, site)]
            except InputError as error:
                if wishes.get(dump):
                    raise
                self.refused[dump] = _brief(error, dump)
                continue
            if dump in wishes:
                self._obey(dump, wishes[dump])
            else:
                self._begin(dump)

    def _obey(self, dump: Dump, layer: str) -> None:
        if not layer:
            self.refused[dump] = "left out, as asked"
            return
        named = [site for site in self._sites if site.label == layer]
        named = named or self._names.exact(layer) or self._names.fused(layer)
        if not named:
            near = get_close_matches(layer, [site.label for site in self._sites])
            advice = f". Is it {' or '.join(near)}?" if near else ""
            raise InputError(f"no simulated layer is named '{layer}'{advice}", dump.path)
        fitting = [site for site in named if site in self.choices[dump]]
        if len(fitting) != 1:
            several = f"'{layer}' may be {_listed(fitting)}: name one of them"
            raise InputError(several if fitting else _misfit(dump, named[0]), dump.path)
        self.paired[dump] = fitting[0], "user"

    def _begin(self, dump: Dump) -> None:
        choices = self.choices[dump]
        named, is_sure = self._named(dump)
        fitting = [site for site in named if site in choices]
        if fitting and is_sure:
            if len(fitting) == 1:
                self.paired[dump] = fitting[0], "name"
            else:
                self.open[dump] = fitting
                self._doubted[dump] = f"its name may mean {_listed(fitting)}"
        elif fitting:
            self.open[dump] = fitting
            self._doubted[dump] = (
                f"'{dump.name}' is fused into {fitting[0].label}, whose output it does not agree "
                "with: it may hold the values from before the end of that layer"
            )
        elif named:
            self.refused[dump] = _misfit(dump, named[0])
        elif not choices:
            self.refused[dump] = f"no layer is of its size, {_size(dump)}"
        else:
            self.open[dump] = [site for site in choices if has_shape(dump, site)] or choices
            if dump.is_named_by_tool:
                self._doubted[dump] = f"no layer is named '{dump.name}', and none agrees with it"

    def _named(self, dump: Dump) -> tuple[list[Site], bool]:
        """The sites that the file's name points at, and whether it means their very values."""
        if dump.name is None:
            return [], False
        if dump.side == "input":
            return self._names.read_by(dump.name, dump.slot), True
        outputs = self._names.of_layer(dump.name)
        # NNIE's mapper fuses layers too, and names its files by the first of them.
        if outputs and dump.is_named_by_tool and dump.content == "fixed_hex":
            is_split = (
                len({site.layer and (site.layer.name, site.layer.inputs) for site in outputs}) == 1
            )
            return (outputs[dump.slot :][:1] if is_split else outputs), True
        if exact := self._names.exact(dump.name):
            return exact, True
        return self._names.fused(dump.name), False

    def finish(self, run: Simulated) -> None:
        def agreement(dump: Dump, site: Site) -> float:
            found = measure(dump, site, run)
            return min(found.error.sqnr_db, IDENTICAL_DB) if found else -IDENTICAL_DB

        scores = {
            dump: {site: agreement(dump, site) for site in sites}
            for dump, sites in track(self.open.items(), "Pairing dumps")
        }
        self._pair_agreeing(scores, only_free=True)
        self._pair_in_order()
        self._pair_agreeing(scores, only_free=False)
        for dump, sites in self.open.items():
            if dump in self._doubted:
                self.refused[dump] = self._doubted[dump]
            elif len(sites) == 1:
                self.paired[dump] = sites[0], "shape"
            else:
                self.refused[dump] = f"ambiguous: it may be {_listed(sites)}"
        self.open = {}

    def _settle(self, dump: Dump, site: Site, how: How) -> None:
        is_only = len(self.open.pop(dump)) == 1
        if dump.name and site in self._named(dump)[0]:
            how = "name" if is_only else how
        elif is_only and dump not in self._doubted:
            how = "shape"
        self.paired[dump] = site, how

    def _pair_agreeing(self, scores: Mapping[Dump, Mapping[Site, float]], only_free: bool) -> None:
        """Layers with the very same values, such as a reshape and its input, are no rivals.

        A layer has room for one file in each coding of its output, as conversions are dumped too.
        """
        files = Counter(site for site, _ in self.paired.values())
        for dump in sorted(self.open, key=lambda d: (-max(scores[d].values()), d.number or ())):
            best = max(scores[dump].values())
            rival = max((score for score in scores[dump].values() if score < best), default=-999)
            leaders = [site for site, score in scores[dump].items() if score == best]
            site = min(leaders, key=lambda site: files[site] / len(site.versions))
            has_room = files[site] < len(site.versions) or not only_free
            if has_room and best >= max(DIVERGES_DB, rival + _MARGIN_DB):
                self._settle(dump, site, "agreement")
                files[site] += 1

    def _pair_in_order(self) -> None:
        """Between paired neighbours, where as many files of a shape are left as layers of it."""
        groups, taken = defaultdict(list), {site for site, _ in self.paired.values()}
        for dump, sites in self.open.items():
            if dump.number is not None and dump not in self._doubted:
                low, high = self._neighbours(dump)
                free = tuple(s for s in sites if low < s.place < high and s not in taken)
                groups[dump.series, free].append(dump)
        claims = [site for _, free in groups for site in free]
        for (_, free), dumps in groups.items():
            is_even = len(free) == len(dumps) == len({dump.number for dump in dumps})
            if is_even and all(claims.count(site) == 1 for site in free):
                for dump, site in zip(
                    sorted(dumps, key=lambda d: d.number or ()), free, strict=True
                ):
                    self._settle(dump, site, "order")

    def _neighbours(self, dump: Dump) -> tuple[int, int]:
        """The places of the paired files that are numbered next before it and next after it."""
        assert dump.number is not None
        anchors = [
            (other.number, site.place)
            for other, (site, _) in self.paired.items()
            if other.series == dump.series and other.number is not None
        ]
        before = max((anchor for anchor in anchors if anchor[0] < dump.number), default=((), -1))
        after = min((anchor for anchor in anchors if anchor[0] > dump.number), default=None)
        return before[1], after[1] if after else len(self._sites)


def _dump_named(file: str, dumps: list[Dump]) -> Dump:
    file = file.replace("\\", "/")
    for dump in dumps:
        if any(each and file in (each.file, each.path.as_posix()) for each in (dump, dump.twin)):
            return dump
    near = get_close_matches(file, [dump.file for dump in dumps], 1)
    raise InputError(f"no dump is named '{file}'" + "".join(f". Is it {name}?" for name in near))


def _brief(error: InputError, dump: Dump) -> str:
    file = f"{error.file.name}: " if error.file and error.file != dump.path else ""
    return file + (f"line {error.line}: " if error.line else "") + error.message


def _size(dump: Dump) -> str:
    if dump.shape:
        return in_words(dump.shape)
    return f"{dump.numbers.size:,} {'bytes' if dump.content == 'bytes' else 'numbers'}"


def _misfit(dump: Dump, site: Site) -> str:
    return f"it holds {_size(dump)}, but {site.label} is {in_words(site.shape)}"


def _listed(sites: list[Site]) -> str:
    more = f" or {len(sites) - _NAMES_SHOWN} more" * (len(sites) > _NAMES_SHOWN)
    return " or ".join(site.label for site in sites[:_NAMES_SHOWN]) + more
