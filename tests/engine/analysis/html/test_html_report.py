import base64
import hashlib
import io
import random
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

import pytest
from PIL import Image

from engine.analysis.diagram import Outline
from engine.analysis.html import render_report
from engine.analysis.html.graph import graph_parts
from engine.analysis.outline import outline_network
from engine.analysis.report import (
    Classification,
    Guess,
    Prediction,
    SampleName,
    SimulatedSample,
    Simulation,
    Verdict,
)
from engine.config.feed import Feed
from engine.config.job import Job
from engine.examples import copy_example
from engine.pipeline import run_job
from engine.project import Project
from engine.targets.problem import Problem
from tests.made_up_runs import chain_of, report_of

JOB = Job(model=Path("net.onnx").absolute())


class Parser(HTMLParser):
    """Builds a tree, and insists that every tag is closed in order."""

    VOID = ("meta", "link", "img", "input")

    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, {name: value or "" for name, value in attributes})
        if tag in self.VOID:
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


def page_of(report, outline=None, job=JOB):
    parser = Parser()
    parser.feed(render_report(report, outline or chain_of(report), job).decode())
    return parser.builder.close()


def words(element):
    return " ".join("".join(element.itertext()).split())


def section(page, name):
    return page.find(f".//*[@id='{name}']")


def boxes(page):
    return [g for g in section(page, "graph").iter("g") if g.get("class").startswith("box")]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    job = Project.open(copy_example("fashion_nnie", tmp_path_factory.mktemp("report"))).job()
    run = run_job(job)
    return run.report, page_of(run.report, outline_network(run.network), job)


def test_a_real_run_shows_its_figures(real):
    report, page = real
    header = words(page.find(".//header"))
    assert f"{min(e.sqnr_db for e in report.outputs.values()):.1f} dB" in header
    assert f"{report.profile.latency_ms:.3g} ms" in header
    assert "The toolchain of hi3559a takes it as it is" in header
    rows = section(page, "layers").findall("tbody/tr")
    assert [row[1].text for row in rows] == [layer.name for layer in report.layers]
    shown = [float(row[5].get("data-v")) for row in rows]
    assert shown == pytest.approx([layer.alone.sqnr_db for layer in report.layers], abs=1e-3)
    times = [float(row[3].get("data-v")) for row in section(page, "costs").findall("tbody/tr")]
    assert sum(times) == pytest.approx(report.profile.latency_ms, rel=1e-4)
    assert report.problems[0].message in words(section(page, "problems"))
    assert "fashion.cfg" in words(section(page, "settings"))
    assert str(Path(report.model).parent) not in words(page)
    picture = base64.b64decode(page.find(".//article//img").get("src").partition(",")[2])
    assert Image.open(io.BytesIO(picture)).size == (28, 28)


def test_the_page_needs_nothing_but_itself(real):
    _, page = real
    places = [e.get(key) for e in page.iter() for key in ("href", "src") if e.get(key)]
    anchors = {f"#{element.get('id')}" for element in page.iter()}
    assert places and all(place.startswith("data:") or place in anchors for place in places)
    policy = page.find(".//meta[@http-equiv='Content-Security-Policy']").get("content")
    assert policy.startswith("default-src 'none'")
    for tag in ("style", "script"):
        (element,) = page.iter(tag)
        digest = base64.b64encode(hashlib.sha256(element.text.encode()).digest()).decode()
        assert f"{tag}-src 'sha256-{digest}'" in policy
    assert not any("style" in element.attrib for element in page.iter())  # the policy bars it


def test_names_stay_text():
    def named(name):
        top = (Guess(0, name, 0.5),)
        report = report_of(
            [(name, 20, name)],
            job=name,
            target=name,
            warnings=(name,),
            problems=(Problem(name, "error", name, name, 3, "net.prototxt"),),
            verdicts=Verdict(True, False, 1, 0),
            samples=(SampleName(name, "gone.png"),),
            classification=Classification((Prediction(name, 0, name, top, top),), 1, 1, 1),
        )
        job = JOB.model_copy(update={"cpu_layers": (name,), "inputs": {name: Feed(color="BGR")}})
        return page_of(report, job=job)

    def structure(page):
        return [(element.tag, sorted(element.attrib)) for element in page.iter()]

    name = "卷积 </svg><b a=\"1\" c='2'>&lt; {{ 7*7 }} %s \\N"
    page = named(name)
    assert structure(page) == structure(named("plain"))
    assert name in boxes(page)[1].find("title").text
    assert section(page, "layers").find("tbody/tr")[1].text == name


def test_the_worst_layers_are_ranked_and_coloured():
    page = page_of(report_of([("fine", 43), ("poor", 12), ("exact", 200), ("fair", 27)]))
    assert [a.text for a in page.findall(".//ol[@class='worst']//a")] == ["poor", "fair", "fine"]
    assert [box.get("class").split()[-1] for box in boxes(page)[1:]] == [
        f"alone{step}" for step in (6, 0, 6, 3)
    ]
    line = page.find(".//g[@class='alone']/polyline").get("points").split()
    fine, poor, exact, fair = (float(point.split(",")[1]) for point in line)
    assert exact < fine < fair < poor


def test_a_run_without_float_or_profile_says_so():
    sample = SimulatedSample("one.png", None, (Guess(2, "cat", 0.9),), 1)
    simulation = Simulation("int8", "portable", (sample,), 0.0, 1.0, None)
    page = page_of(report_of([("a", None)], simulation=simulation))
    assert "Nothing was compared with float" in words(section(page, "accuracy"))
    assert "cat" in words(page.find(".//article")) and len(boxes(page)) == 2
    assert "no estimate" in words(section(page, "performance"))
    assert "no graph" in words(page_of(report_of([]), Outline((), ())))


def test_a_large_graph_is_laid_out_in_short_parts_that_lose_nothing():
    count, chance = 500, random.Random(0)
    report = report_of([(f"layer{n}", chance.uniform(5, 60)) for n in range(count)])
    shortcuts = [(n, n + 3) for n in range(0, count - 3, 3)]
    shortcuts += [(0, n) for n in range(50, count, 50)]  # as an attention mask is read
    outline = chain_of(report, shortcuts)
    parts = graph_parts(outline)
    assert max(len(part.nodes) for part in parts) <= 22
    home = {node.box: n for n, part in enumerate(parts, 1) for node in part.nodes if not node.link}
    assert list(home) == list(range(count + 1))
    for arrow in outline.arrows:
        start, end = home[arrow.start], home[arrow.end]
        links = [node.link for node in parts[end - 1].nodes if node.link]
        assert start == end or any(way == "from" and start in others for way, others in links)
    assert len(boxes(page_of(report, outline))) == count + 1
