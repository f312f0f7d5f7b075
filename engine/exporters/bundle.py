"""What an exporter makes, and the README and test data that go with it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.exporters.names import safe_names
from engine.exporters.source import Source
from engine.net.coding import Real
from engine.net.network import with_gain
from engine.simulate.functional import Simulator

README = "README.md"


@dataclass(frozen=True)
class Bundle:
    files: dict[str, bytes | str]  # by path within the folder, with `/`
    readme: str  # Markdown: what the files are, and the next commands
    # The tensors that the board gives, if the export ends before the network's own outputs.
    outputs: Sequence[str] = ()


def whole_folder(bundle: Bundle, source: Source, title: str) -> dict[str, bytes]:
    tests = _test_files(source, bundle.outputs)
    parts = [
        f"# {source.name}: {title}",
        bundle.readme.strip(),
        "## Checking the board",
        _HOW_TO_CHECK if tests else "No samples were at hand, so there is no test data.",
    ]
    files = {**bundle.files, **tests, README: "\n\n".join(parts) + "\n"}
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


_HOW_TO_CHECK = """\
`test/N/inputs` holds sample N after preprocessing, and `test/N/expected` what the simulator makes
of it. Both are real values, in the shapes of the source model. Save the board's outputs or layer
dumps for sample 0 in a folder, under the names of their tensors. Then run this, where SOURCE is the
project or config that was exported:

    npu-studio compare SOURCE --dumps FOLDER --sample 0"""


def _test_files(source: Source, outputs: Sequence[str]) -> dict[str, bytes]:
    if not source.samples:
        return {}
    simulator, files = Simulator(source.network), {}
    for number, sample in enumerate(source.samples):
        inputs = {tensor.name: sample.inputs[tensor.name] for tensor in source.network.inputs}
        expected = _inner_values(simulator, inputs, outputs) if outputs else simulator.run(inputs)
        for side, arrays in (("inputs", inputs), ("expected", expected)):
            for name, stem in safe_names(arrays).items():
                files[f"test/{number}/{side}/{stem}.npy"] = _npy(arrays[name])
    return files


def _inner_values(
    simulator: Simulator, inputs: dict[str, np.ndarray], names: Sequence[str]
) -> dict[str, np.ndarray]:
    """As the float model has them. A tensor that was fused away is left out."""
    values, gains = {}, simulator.network.gains
    for tensor, codes in simulator.trace(inputs).items():
        if tensor.name in names and (tensor.name not in values or type(tensor.coding) is Real):
            real = tensor.coding.decode(codes)
            has_gain = tensor.name in gains
            values[tensor.name] = with_gain(real, 1 / gains[tensor.name]) if has_gain else real
    return {name: values[name] for name in names if name in values}


def _npy(array: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, np.asarray(array, order="C"))
    return stream.getvalue()
