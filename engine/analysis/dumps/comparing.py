"""A folder of dumps against the simulator: find the sample, pair the files, and measure."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from engine.analysis.dumps.findings import BoardReport, Divergence, Pair, Unpaired
from engine.analysis.dumps.folder import Dump, find_dumps
from engine.analysis.dumps.hints import explain, likeness
from engine.analysis.dumps.matching import Matching
from engine.analysis.dumps.measuring import Measurement, measure
from engine.analysis.dumps.sites import Simulated, Site, sites_of
from engine.errors import InputError
from engine.events import log, track
from engine.net.network import Network

MOST_SAMPLES_SEARCHED = 500
_SAME_SAMPLE = 0.9  # the least correlation, which must also leave a quarter of the next one's gap
_REASONS_SHOWN = 8


class Candidates(NamedTuple):
    """The samples that the dumps may be of."""

    names: Sequence[str]
    run: Callable[[int], Simulated]


def compare_dumps(
    folder: Path,
    network: Network,
    candidates: Candidates,
    given: Mapping[str, str] = {},
    sample: int | None = None,
) -> BoardReport:
    """`given` pairs files with layers, where "" leaves one out. Without `sample` it is sought."""
    if sample is not None and sample not in range(count := len(candidates.names)):
        raise InputError(f"there is no sample {sample}: they are numbered from 0 to {count - 1}")
    dumps, ignored = find_dumps(folder)
    matching = Matching(dumps, sites_of(network), given)
    probes = _probes(matching)
    choice: Literal["given", "found", "assumed"] = "given"
    if sample is None:
        found = _find_sample(probes, candidates)
        sample, choice = found or 0, "assumed" if found is None else "found"
    run = candidates.run(sample)
    matching.finish(run)
    measured = _measure_all(matching, run)
    pairs = tuple(_pair(matching, dump, found) for dump, found in measured.items())
    unpaired = [
        Unpaired(dump.file, reason, _labels(matching, dump))
        for dump, reason in sorted(matching.refused.items(), key=lambda item: item[0].file)
    ]
    if not measured and not any(each.choices for each in unpaired):
        reasons = [f"{each.file}: {each.reason}" for each in unpaired[:_REASONS_SHOWN]]
        raise InputError("\n  ".join(["no file here fits a simulated layer", *reasons]), folder)
    divergence = _first_divergence(matching, measured, run)
    if divergence and choice == "given" and divergence.layer == pairs[0].layer:
        likelier = _find_sample(probes, candidates)
        if likelier is not None and likelier != sample:
            hint = f"The dumps are of another sample: {likelier}, {candidates.names[likelier]}."
            divergence = Divergence(divergence.layer, divergence.file, hint)
    return BoardReport(
        str(folder),
        tuple(candidates.names),
        sample,
        choice,
        pairs,
        tuple(unpaired),
        tuple(ignored),
        divergence,
    )


def _probes(matching: Matching) -> list[tuple[Dump, Site]]:
    """The earliest dump that is paired, and the first numbered one with its earliest layers."""
    probes = [(dump, site) for dump, (site, _) in matching.paired.items()]
    probes = sorted(probes, key=lambda probe: probe[1].place)[:1]
    if matching.open:
        first = min(matching.open, key=lambda d: (matching.open[d][0].place, d.number or ()))
        if not probes or matching.open[first][0].place < probes[0][1].place:
            probes += [(first, site) for site in matching.open[first][:3]]
    return probes


def _find_sample(probes: list[tuple[Dump, Site]], candidates: Candidates) -> int | None:
    count, scores = len(candidates.names), {}
    # Vendors' tools leave the dumps of a list's last picture.
    order = [count - 1, *range(count - 1)][:MOST_SAMPLES_SEARCHED] if probes else []
    for sample in track(order, "Finding the sample"):
        run, scores[sample] = candidates.run(sample), 0.0
        for dump, site in probes:
            if found := measure(dump, site, run):
                if found.verdict == "identical" and found.reading.simulated.std() > 0:
                    return sample
                alike = likeness(found.reading, _is_channels_last(site, run))
                scores[sample] = max(scores[sample], alike)
    best = max(scores.values(), default=0.0)
    rival = max((score for score in scores.values() if score < best), default=0.0)
    if best >= _SAME_SAMPLE and 4 * (1 - best) <= 1 - rival:
        return min(sample for sample, score in scores.items() if score == best)
    if count > MOST_SAMPLES_SEARCHED:
        log.warning("Only %d of the %d samples were searched", MOST_SAMPLES_SEARCHED, count)
    return None


def _is_channels_last(site: Site, run: Simulated) -> bool:
    steps = run.preprocessing.get(site.versions[0].name)
    return steps is not None and steps.layout == "NHWC"


def _measure_all(matching: Matching, run: Simulated) -> dict[Dump, Measurement]:
    """In running order: a layer's output comes before the same tensor as another's input."""

    def place(dump: Dump) -> tuple[int, bool, str]:
        return matching.paired[dump][0].place, dump.side == "input", dump.file

    measured = {}
    for dump in track(sorted(matching.paired, key=place), "Comparing dumps"):
        site = matching.paired[dump][0]
        if found := measure(dump, site, run):
            measured[dump] = found
        else:
            matching.refused[dump] = (
                f"its content cannot be read as {site.label}, which is {site.versions[-1].coding}: "
                "the file may be cut short, or from another precision"
            )
    return measured


def _labels(matching: Matching, dump: Dump) -> tuple[str, ...]:
    return tuple(site.label for site in matching.choices.get(dump, ()))


def _pair(matching: Matching, dump: Dump, found: Measurement) -> Pair:
    site, how = matching.paired[dump]
    return Pair(
        dump.file,
        site.label,
        site.index,
        site.shape,
        how,
        found.verdict,
        found.error,
        found.reading.equal_codes,
        found.reading.note,
        _labels(matching, dump),
    )


def _first_divergence(
    matching: Matching, measured: Mapping[Dump, Measurement], run: Simulated
) -> Divergence | None:
    earlier: list[tuple[Site, str]] = []
    for dump, found in measured.items():
        site = matching.paired[dump][0]
        if found.verdict == "diverges":
            hint = _hint(dump, site, found, run, all(each is site for each, _ in earlier))
            close = [each.label for each, verdict in earlier if verdict == "close"]
            if close and earlier[0][1] == "identical":
                hint += f" Small differences start earlier, at {close[0]}."
            return Divergence(site.label, dump.file, hint.strip())
        earlier.append((site, found.verdict))
    return None


def _hint(dump: Dump, site: Site, found: Measurement, run: Simulated, is_first: bool) -> str:
    cause = explain(found.reading, site.layer is None, _is_channels_last(site, run))
    if site.layer is None:
        return f"The input already differs. {cause}"
    if not cause and is_first:
        return (
            "No earlier tensor was compared, so the input may differ already: check the sample, "
            "channel order, mean and scale."
        )
    if not cause and dump.is_float_model:
        return "This dump is of the float model, so the difference includes quantization's loss."
    return cause
