import shutil

import numpy as np
import pytest

from engine.analysis.dumps.comparing import Candidates, compare_dumps
from engine.analysis.dumps.folder import find_dumps, read_layer_info
from engine.analysis.dumps.nnie import write_nnie_dumps
from engine.analysis.dumps.sites import Simulated, sites_of
from engine.analysis.dumps.tidl import layer_info, write_tidl_traces
from engine.errors import InputError
from engine.simulate.functional import Simulator
from tests.caffe_files import layer
from tests.nnie_networks import CORPUS, converted, convolution, golden_input, golden_network
from tests.onnx_files import random_array
from tests.shared_data import SHARED, needs_shared

SAMPLES = [random_array(1, 3, 6, 10, seed=seed) for seed in range(4)]
SHAPES = {"c/1": (8, 3, 3, 3), "c2": (8, 8, 3, 3), "c3": (8, 8, 3, 3), "c4": (4, 8, 1, 1)}
LAYERS = ["data", *SHAPES]


class Bench:
    """Four convolutions, of which three have one shape. The dumps are of sample 2."""

    def __init__(self, folder, target, samples=SAMPLES):
        text = convolution("c/1", "data", SHAPES["c/1"], pad=1) + layer("ReLU", "r1", "c/1")
        text += convolution("c2", "r1", SHAPES["c2"], pad=1)
        text += convolution("c3", "c2", SHAPES["c3"], pad=1) + convolution("c4", "c3", SHAPES["c4"])
        weights = {
            name: [random_array(*shape, seed=seed) / 4, random_array(shape[0], seed=seed)]
            for seed, (name, shape) in enumerate(SHAPES.items())
        }
        self.samples = samples
        self.model, self.network = converted(folder, text, weights, samples[2], target)
        self.simulator = Simulator(self.network)
        self.trace = self.simulator.trace({"data": samples[2]})
        sites = sites_of(self.network)
        coded = {s.label: s.versions[0 if s.layer else 1] for s in sites}
        self.codes = {name: self.trace[tensor] for name, tensor in coded.items()}
        self.values = {name: t.coding.decode(self.trace[t]) for name, t in coded.items()}

    def compare(self, folder, given=None, sample=None):
        def run(number):
            return Simulated(self.simulator, {"data": self.samples[number]}, {})

        names = [f"s{number}" for number in range(len(self.samples))]
        return compare_dumps(folder, self.network, Candidates(names, run), given or {}, sample)


@pytest.fixture(scope="module")
def nnie(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("nnie"), "hi3559a")


@pytest.fixture(scope="module")
def tidl(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("tidl"), "tda4vm")


def layers_of(report):
    return {pair.file: pair.layer for pair in report.pairs}


def verdicts(report):
    return {pair.verdict for pair in report.pairs}


def reasons(report):
    return {each.file: each.reason for each in report.unpaired}


def write_hex(path, values):
    path.write_text("".join(f"{int(v * 4096) & 0xFFFFFFFF:08x}\n" for v in values.ravel()))


def test_nnie_round_trip_then_one_layer_corrupted(nnie, tmp_path):
    write_nnie_dumps(nnie.network, nnie.trace, tmp_path)
    report = nnie.compare(tmp_path)
    assert (report.sample, report.sample_choice) == (2, "found")
    assert {(p.how, p.verdict, p.equal_codes) for p in report.pairs} == {("name", "identical", 1)}
    assert len(report.pairs) == 8 and len(report.ignored) == 12 and not report.unpaired
    assert report.first_divergence is None

    (path,) = tmp_path.glob("c3_output0*")
    lines = path.read_text().splitlines()
    path.write_text("\n".join(lines[:120] + ["00000000"] * 60 + lines[180:]))
    report = nnie.compare(tmp_path)
    assert (report.first_divergence.layer, report.first_divergence.file) == ("c3", path.name)
    assert "channel 2" in report.first_divergence.hint
    (pair,) = [pair for pair in report.pairs if pair.verdict != "identical"]
    exact = np.array([int(line, 16) for line in lines], np.uint32).view(np.int32) / 4096
    lost = exact[120:180]
    assert pair.equal_codes == pytest.approx(7 / 8)
    assert pair.error.sqnr_db == pytest.approx(10 * np.log10((exact @ exact) / (lost @ lost)))
    assert pair.error.cosine == pytest.approx(np.sqrt(1 - (lost @ lost) / (exact @ exact)))
    assert pair.error.largest_error == pytest.approx(np.abs(lost).max())


@pytest.mark.parametrize("with_names", [False, True])
@pytest.mark.parametrize("level", [1, 2, 3])
def test_tidl_round_trip_then_one_layer_corrupted(tidl, tmp_path, level, with_names):
    write_tidl_traces(tidl.network, tidl.trace, tmp_path / "trace_v2", level)
    if with_names:
        (tmp_path / "net.bin.layer_info.txt").write_text(layer_info(tidl.network))
    report = tidl.compare(tmp_path)
    assert [pair.layer for pair in report.pairs] == ["data", *LAYERS, "c4"]
    assert verdicts(report) == {"identical"} and report.sample == 2 and not report.unpaired
    assert (report.pairs[3].how == "name") == with_names
    assert report.pairs[3].equal_codes == 1

    for path in tmp_path.glob("trace_v20003_*"):
        numbers = np.fromfile(path, "<f4" if path.suffix == ".bin" else np.int8)
        np.where(numbers != 0, np.abs(numbers), 0).astype(numbers.dtype).tofile(path)
    report = tidl.compare(tmp_path)
    assert report.first_divergence.layer == "c2"
    assert report.pairs[3].how == ("name" if with_names else "order")


@pytest.mark.parametrize(
    "form",
    [
        "C7X_1_tidl_trace_subgraph_0_{n:04}_0001_0001_0001_{c:05}_{w:06}x{h:05}.y",
        "tidl_trace_subgraph_0_{n:04}_00001_{c:05}_{w:05}x{h:05}.y",
        "trace_dump_{n}_{w}x{h}.y",
    ],
)
def test_traces_of_each_era(tidl, tmp_path, form):
    expected = {}
    for number, name in enumerate(LAYERS, 8):
        _, c, h, w = tidl.codes[name].shape
        expected[file := form.format(n=number, c=c, h=h, w=w)] = name
        (tmp_path / file).write_bytes(tidl.codes[name].tobytes())
    report = tidl.compare(tmp_path)
    assert layers_of(report) == expected and verdicts(report) == {"identical"}


def test_a_wider_trace_with_shared_padding_and_its_own_scale(tidl, tmp_path):
    line, pitch = 10 + 1, 9 * 11 + 5
    planes = np.zeros((8 + 1) * pitch, "<i2")
    for (_, c, y, x), code in np.ndenumerate(tidl.codes["c2"]):
        planes[c * pitch + (1 + y) * line + 1 + x] = int(code) * 200
    planes.tofile(tmp_path / "t0003_00001_00008_00010x00006.y")
    (pair,) = tidl.compare(tmp_path).pairs
    assert (pair.layer, pair.verdict) == ("c2", "close")
    assert "padding" in pair.note and "0.005 times" in pair.note


def test_numbered_board_outputs_that_all_disagree_go_by_order_or_not_at_all(nnie, tmp_path):
    for number, name in zip((3, 9, 38), ("c/1", "c2", "c3"), strict=True):
        write_hex(tmp_path / f"seg0_layer{number}_output0_inst.linear.hex", -nnie.values[name])
    report = nnie.compare(tmp_path)
    assert [(p.file[10:12], p.layer, p.how) for p in report.pairs] == [
        ("3_", "c/1", "order"), ("9_", "c2", "order"), ("38", "c3", "order")
    ]  # fmt: skip
    assert report.sample_choice == "assumed"

    (tmp_path / "seg0_layer3_output0_inst.linear.hex").unlink()
    report = nnie.compare(tmp_path)
    assert not report.pairs and all("ambiguous" in each.reason for each in report.unpaired)
    file = report.unpaired[0].file
    (pair,) = nnie.compare(tmp_path, {file: "c3"}).pairs
    assert (pair.file, pair.layer, pair.how) == (file, "c3", "user")
    for wrong, message in (
        ({file: "c4"}, "1x4x6x10"),
        ({file: "c33"}, "Is it c3"),
        ({"x": "c3"}, "no dump"),
    ):
        with pytest.raises(InputError, match=message):
            nnie.compare(tmp_path, wrong)


def test_float_dumps_of_the_source_model_and_a_fused_layer(nnie, tmp_path):
    floats = nnie.model.session(["c/1", "r1", "c2", "c4"]).run({"data": SAMPLES[2]})
    np.savetxt(tmp_path / "c_1_output0_8_6_10_caffe.linear.float", floats["c/1"].ravel())
    np.savetxt(tmp_path / "r1_output0_8_6_10_caffe.linear.float", floats["r1"].ravel())
    np.savetxt(tmp_path / "C2.txt", floats["c2"].reshape(8, -1), delimiter=", ", newline="\r\n")
    floats["c4"].tofile(tmp_path / "result.bin")
    report = nnie.compare(tmp_path)
    assert [(p.layer, p.how, p.verdict) for p in report.pairs] == [
        ("c/1", "name", "close"), ("c2", "name", "close"), ("c4", "agreement", "close")
    ]  # fmt: skip
    assert "fused into" in reasons(report)["c_1_output0_8_6_10_caffe.linear.float"]


def test_a_blob_in_20_12_with_padded_rows(nnie, tmp_path):
    rows = np.full((4, 6, 12), 77, "<i4")
    rows[..., :10] = nnie.values["c4"][0] * 4096
    rows.tofile(tmp_path / "blob.raw")
    (pair,) = nnie.compare(tmp_path).pairs
    assert (pair.layer, pair.verdict, pair.equal_codes) == ("c4", "identical", 1)
    assert "48 bytes" in pair.note


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        (lambda x: x[:, ::-1], "channel order"),
        (lambda x: x * 255, "scale differs: the dump is 255 times"),
        (
            lambda x: x + np.reshape([1, 2, 3], (3, 1, 1)),
            "mean differs: the dump is offset by 1, 2, 3",
        ),
        (lambda x: x[:, ::-1] * 2, "BGR. The scale"),
        (lambda x: x.transpose(0, 2, 3, 1), "HWC"),
        (lambda x: x.transpose(0, 1, 3, 2), "height and width"),
    ],
)
def test_hints_for_an_input_that_differs(nnie, tmp_path, change, hint):
    np.save(tmp_path / "data.npy", change(SAMPLES[1]))
    report = nnie.compare(tmp_path)
    assert (report.sample, report.first_divergence.layer) == (1, "data")
    assert hint in report.first_divergence.hint


def test_hints_for_another_sample(nnie, tmp_path):
    np.save(tmp_path / "data.npy", SAMPLES[1])
    assert "another sample: 1, s1" in nnie.compare(tmp_path, sample=0).first_divergence.hint
    np.save(tmp_path / "data.npy", random_array(1, 3, 6, 10, seed=99))
    report = nnie.compare(tmp_path)
    assert report.sample_choice == "assumed" and "another sample" in report.first_divergence.hint
    with pytest.raises(InputError, match="0 to 3"):
        nnie.compare(tmp_path, sample=4)


def test_one_row_of_a_batch(tmp_path):
    bench = Bench(tmp_path, "int8", [random_array(2, 3, 6, 10, seed=seed) for seed in range(3)])
    (tmp_path / "dumps").mkdir()
    np.save(tmp_path / "dumps" / "c2.npy", bench.values["c2"][0])
    np.save(tmp_path / "dumps" / "c3.npy", bench.codes["c3"])
    report = bench.compare(tmp_path / "dumps")
    assert len(report.pairs) == 2 and verdicts(report) == {"identical"}


def test_bad_files_are_listed_with_their_faults(nnie, tmp_path):
    files = {
        "c2_output0_8_6_10_quant.linear.hex": (b"00000001\nxyz\n", "line 2: 'xyz'"),
        "c3_output0_8_6_10_quant.linear.hex": (b"00000001\n", "says 480 numbers, and it holds 1"),
        "c4_output0_2_quant.linear.hex": (b"1\n2\n", "c4 is 1x4x6x10"),
        "wide.hex": (b"100000000\n", "32-bit"),
        "empty.txt": (b"\n", "no numbers"),
        "utf16.txt": ("1\n2\n".encode("utf-16"), "UTF-8"),
        "cut.npy": (b"\x93NUMPY", "not a whole .npy"),
        "odd.bin": (b"1234567", "7 bytes"),
        "t0001_00001_00008_00010x00006_float.bin": (b"12345", "whole number of floats"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="no file here fits"):
        nnie.compare(tmp_path)
    np.save(tmp_path / "c2.npy", nnie.values["c2"] * np.nan)
    write_hex(tmp_path / "other_output0_4_6_10_quant.linear.hex", -nnie.values["c4"])
    (tmp_path / "t0002_00001_00008_00010x00006.y").write_bytes(bytes(100))
    report = nnie.compare(tmp_path)
    assert all(fault in reasons(report)[name] for name, (_, fault) in files.items())
    assert "no layer is named 'other'" in reasons(report)["other_output0_4_6_10_quant.linear.hex"]
    assert layers_of(report) == {"c2.npy": "c2"} and "NaN" in report.first_divergence.hint


def test_a_file_too_large_for_any_layer_is_not_read(nnie, tmp_path):
    np.save(tmp_path / "c2.npy", nnie.values["c2"])
    with (tmp_path / "firmware.bin").open("wb") as stream:
        stream.truncate(20 * 2**20)
    assert "too many for any layer" in reasons(nnie.compare(tmp_path))["firmware.bin"]


def test_folders_without_dumps(tmp_path):
    with pytest.raises(InputError, match="no layer dumps"):
        find_dumps(tmp_path)
    with pytest.raises(InputError, match="not a folder"):
        find_dumps(tmp_path / "absent")


@needs_shared
def test_the_mappers_own_dumps(tmp_path, monkeypatch):
    name, sample = "conv7_2_mbox_conf", golden_input("conv7_2_mbox_conf")
    simulator = Simulator(golden_network(tmp_path, [name], sample, monkeypatch)[1])
    inputs = [sample[:, ::-1].copy(), sample, sample[..., ::-1].copy()]
    candidates = Candidates("abc", lambda n: Simulated(simulator, {"data": inputs[n]}, {}))
    folder = shutil.copytree(CORPUS / "vendor_output" / "mapper_quant", tmp_path / "dumps")
    report = compare_dumps(folder, simulator.network, candidates)
    assert (report.sample, report.first_divergence) == (1, None)
    assert [(p.layer, p.verdict, p.equal_codes) for p in report.pairs] == [
        ("data", "identical", 1), (name, "identical", 1)
    ]  # fmt: skip
    # The permuted copy is of the same size, and must not be taken for the layer.
    assert len(report.unpaired) == 3
    (permuted,) = [each.file for each in report.unpaired if each.choices]
    forced = compare_dumps(folder, simulator.network, candidates, {permuted: name})
    assert "HWC" in forced.first_divergence.hint


@needs_shared
def test_tis_own_layer_tables():
    paths = list((SHARED / "corpus" / "tidl").rglob("*layer_info.txt"))
    assert paths
    for path in paths:
        names = read_layer_info(path)
        assert names[0] == path.read_text().split()[2]
        assert not any(name.endswith(("_netFormat", " ")) for name in names.values())
