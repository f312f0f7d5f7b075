"""Names that mean something to some reader stay text in every file that is written."""

import csv
import json
import re
import unicodedata
from html.parser import HTMLParser
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
import yaml
from PIL import Image

from engine import pipeline
from engine.analysis.dumps.nnie import write_nnie_dumps
from engine.analysis.dumps.tidl import write_tidl_traces
from engine.analysis.html import render_report
from engine.analysis.outline import outline_network
from engine.config.vendor import VendorConfig
from engine.exporters.names import safe_name, safe_names
from engine.exporters.writing import export
from engine.importers import load
from engine.pipeline.board import compare_board
from engine.pipeline.converting import compile_model
from engine.pipeline.exporting import source_of
from engine.pipeline.profiling import profile_job
from engine.pipeline.tidl_files import write_import_files
from engine.project import open_job
from engine.simulate.functional import Simulator
from tests.c_programs import assert_bundle_matches
from tests.exported import run_onnx, run_tflite
from tests.onnx_files import random_array, write_onnx
from tests.quantized import sqnr

# The first is the input. Each other names a layer and its result, and the last two are outputs.
NAMES = [
    '"; <script>alert(1)</script> */ ??/',
    "=CMD()",
    "＝1+1",
    "../../escaped",
    "..\\..\\C:escaped",
    "CON",
    "nul.txt",
    "Twin",
    "twin",
    "卷积",
    "池化",
    "\u00e9",
    "e\u0301",
    "\uf900",
    "\u8c48",
    "a\nb\r\n[is_simulation] 1\ninData = x",
    "a\tb, c # d; 'e' \\",
    " ",
    "\x01\x7f\u202e\ufffe",
    "{{ 7 * 7 }} %s {0} $(id) \\N",
    "长" * 300,
    "]]> --> &amp; </svg><script>",
    "`x` | <b>*/",
    "`X` | <b>*/",
]
OUTPUTS = NAMES[-2:]
WIDE = NAMES[15:17]
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*[. ]", re.I)


def job_in(folder, target, **settings):
    count = len(NAMES) - 1
    sources = [*range(count - 1), count - 2]
    lines = [f"t{n + 1} = Conv(t{source}, w{n})" for n, source in enumerate(sources)]
    turns = {f"w{n}": np.linalg.qr(random_array(3, 3, seed=n))[0] for n in range(count)}
    weights = {name: turn[..., None, None] for name, turn in turns.items()}
    graph = f"(float[1,3,4,4] t0) => (t{count - 1}, t{count}) {{ {' '.join(lines)} }}"
    model = onnx.load(write_onnx(folder / "plain.onnx", graph, 13, weights))
    for value in (*model.graph.input, *model.graph.output):
        value.name = NAMES[int(value.name[1:])]
    for node in model.graph.node:
        node.input[0] = NAMES[int(node.input[0][1:])]
        node.name = node.output[0] = NAMES[int(node.output[0][1:])]
    onnx.save(model, path := folder / "$(id) & 网络's.onnx")
    pixels = np.random.default_rng(0).integers(0, 256, (4, 4, 3), np.uint8)
    Image.fromarray(pixels).save(picture := folder / "=图 &amp;.png")
    usual = {"target": target, "calibration": str(picture), "mean": "128", "task": "tensors"}
    return open_job(path, None, usual).model_copy(update=settings)


@pytest.fixture
def out(tmp_path):
    """A folder to write into. Nothing may appear around it, and all in it must suit any system."""
    (folder := tmp_path / "around" / "it" / "out").mkdir(parents=True)
    yield folder
    written = [path for path in (tmp_path / "around").rglob("*") if path.is_file()]
    names = [path.relative_to(folder).as_posix() for path in written]
    assert len({unicodedata.normalize("NFD", name).casefold() for name in names}) == len(names) > 0
    for part in (part for name in names for part in PurePosixPath(name).parts):
        assert part.isprintable() and len(part.encode()) < 256, part
        assert not _RESERVED.fullmatch(part) and not set(part) & set('<>:"\\|?*'), part


def bundle_of(folder, out, target, format, **settings):
    source = source_of(job_in(folder, target, **settings))
    export(source, format, out)
    inputs = source.samples[0].inputs
    readme = (out / "README.md").read_text("utf-8")
    assert not re.search("<script|<b>", re.sub(r"(`+).*?\1", "", readme))
    for table in re.findall(r"(?:^\|.*\n)+", readme, re.M):
        assert len({len(re.split(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1
    assert len(list((out / "test" / "0" / "expected").iterdir())) == len(OUTPUTS)
    return source, inputs, Simulator(source.network).run(inputs)


def assert_alike(actual, expected):
    for ours, theirs in zip(actual.values(), expected.values(), strict=True):
        assert sqnr(theirs, ours) > 15


def test_c_and_openvx(tmp_path, out):
    bundle_of(tmp_path, out / "openvx", "int8", "openvx")
    bundle_of(tmp_path, out / "c", "int8", "c")
    for path in (out / "c").glob("*_net*"):
        assert path.read_bytes() == (out / "openvx" / path.name).read_bytes()
    assert "(id)" not in (out / "c" / "Makefile").read_text("utf-8")
    assert_bundle_matches(out / "c")


def test_tflite(tmp_path, out):
    _, inputs, expected = bundle_of(tmp_path, out, "int8", "tflite")
    actual = run_tflite(next(out.glob("*.tflite")), inputs)
    np.testing.assert_equal({k: v.transpose(0, 3, 1, 2) for k, v in actual.items()}, expected)


def test_onnx(tmp_path, out):
    _, inputs, expected = bundle_of(tmp_path, out, "int8", "onnx")
    actual = run_onnx(next(out.glob("*.onnx")), inputs)
    assert list(actual) == OUTPUTS
    assert_alike(actual, expected)


def test_tmfile(tmp_path, out):
    _, inputs, expected = bundle_of(tmp_path, out, "nvdla-small", "tmfile", toolchain="tengine")
    actual = load(next(out.glob("*.tmfile"))).run(inputs)
    assert list(actual) == OUTPUTS
    assert_alike(actual, expected)


@pytest.mark.parametrize(
    ("target", "format", "job", "settings"),
    [
        ("hi3559a", "nnie", None, {"wide_inputs": WIDE}),
        ("nvdla-small", "nvdla", None, {"toolchain": "nvidia"}),
        ("tda4vm", "tidl", "python", {"wide_outputs": NAMES[1:-1]}),
        ("tda4vm", "tidl", "import", {"wide_outputs": NAMES[1:-1]}),
    ],
)
def test_a_vendor_s_bundle_opens_as_the_same_network(tmp_path, out, target, format, job, settings):
    source, inputs, expected = bundle_of(tmp_path, out, target, format, **settings)
    back = open_job(out, job)
    network = compile_model(back, pipeline.load_model(back)).network
    assert_alike(Simulator(network).run({network.inputs[0].name: inputs[NAMES[0]]}), expected)
    assert wide_count(network) == wide_count(source.network)
    if format == "nnie":
        assert VendorConfig.read(next(out.glob("*.cfg"))).value("is_simulation") == "0"
    if format == "tidl":
        options = yaml.safe_load((out / "options.yaml").read_text("utf-8"))["session"]
        listed = options["runtime_options"]["advanced_options:output_feature_16bit_names_list"]
        nodes = onnx.load(next(out.glob("*.onnx"))).graph.node
        assert set(listed.split(", ")) <= {node.output[0] for node in nodes}


def wide_count(network):
    weighted = [layer for layer in network.layers() if layer.kind == "convolution"]
    return sum(layer.inputs[0].coding.dtype.endswith("16") for layer in weighted)


@pytest.mark.parametrize("target", ["hi3559a", "tda4vm"])
def test_dumps_are_kept_apart_and_find_their_layers_again(tmp_path, out, target):
    job = job_in(tmp_path, target)
    source = source_of(job)
    codes = Simulator(source.network).trace(source.samples[0].inputs)
    if target == "hi3559a":
        write_nnie_dumps(source.network, codes, out)
    else:
        write_tidl_traces(source.network, codes, out / "trace", 3)
        write_import_files(job, source.compiled, out / "net")
        rows = (out / "net_netLog.txt").read_text("utf-8").splitlines()[4:-3]
        assert {row.count("|") for row in rows} == {11}
        picture = ElementTree.parse(out / "net.svg")
        assert not [each for each in picture.iter() if each.tag.endswith("script")]
    report = compare_board(job, out)
    assert {pair.layer for pair in report.pairs} >= set(NAMES[1:])
    assert {pair.verdict for pair in report.pairs} == {"identical"}


def test_the_estimate_s_files(tmp_path, out):
    profile = profile_job(job_in(tmp_path, "tda4vm"), out / "net")
    with (out / "net.perf.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.reader(stream))[1:-2]
    assert len(rows) == len(profile.layers)
    assert not [cell for row in rows for cell in row if cell[:1] in tuple("=＝+-@\t\r")]
    events = json.loads((out / "net.trace.json").read_bytes())["traceEvents"]
    assert {event["name"] for event in events} >= set(NAMES)
    lines = (out / "net.asm.txt").read_text("utf-8").splitlines()
    assert all(re.fullmatch(r"|; layer \d+: .*| +\d+  [a-z]+ .*", line) for line in lines)


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.texts = [], []

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_the_html_report(tmp_path):
    job = job_in(tmp_path, "int8")
    run, page = pipeline.run_job(job, save=False), Page()
    page.feed(render_report(run.report, outline_network(run.network), job).decode())
    assert page.tags.count("script") == 1  # its own, which sorts the tables
    text = "".join(page.texts)
    assert not [name for name in NAMES if name not in text]


def test_safe_names_differ_in_more_than_case():
    names = [*NAMES, *(chr(0x4E00 + n) for n in range(3000)), "unnamed_7"]
    given = safe_names(names)
    assert len({name.lower() for name in given.values()}) == len(names)
    assert all(safe_name(name) == name for name in given.values())
