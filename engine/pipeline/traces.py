"""The layer dumps that a vendor's config asks for."""

from engine.analysis.dumps.nnie import write_nnie_dumps
from engine.analysis.dumps.tidl import write_tidl_traces
from engine.config.job import VendorFiles
from engine.events import announce, log
from engine.net.network import Network
from engine.pipeline.destinations import claim_folder, claim_prefix
from engine.simulate.functional import Simulator
from engine.vision import Samples

_TIDL_LEVELS = {"tidl_fixed": 1, "tidl_padded": 2, "tidl_float": 3}


def write_traces(vendor: VendorFiles, network: Network, samples: Samples | None) -> None:
    """Of the last sample, since the vendors' tools write each sample's over those before."""
    if vendor.trace_format is None or vendor.trace_path is None:
        return
    if samples is None:
        log.warning("No layer dumps are written, because there is no sample to run")
        return
    announce("Writing dumps")
    sample = samples[-1]
    codes = Simulator(network).trace(sample.inputs)
    if vendor.trace_format == "nnie":
        place = claim_folder(vendor.trace_path)
        files = write_nnie_dumps(network, codes, place)
    else:
        place = claim_prefix(vendor.trace_path)
        files = write_tidl_traces(network, codes, place, _TIDL_LEVELS[vendor.trace_format])
    log.info("Wrote %d layer dumps of %s to %s", len(files), sample.items[-1].name, place)
