import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import onnxruntime
import pytest
import safetensors.numpy
import tomlkit

from engine.downloads import fetch, missing_download
from engine.errors import InputError
from engine.events import watching_progress

GRAPH = """<ir_version: 8, opset_import: ["" : 13]>
dense (float[1,2] x, float[2,3] "fc.weight") => (float[1,3] y) { y = MatMul(x, "fc.weight") }
"""
WEIGHT = np.arange(6, dtype=np.float32).reshape(2, 3)
WEIGHTS = safetensors.numpy.save({"fc.weight": WEIGHT, "unused": np.zeros(1)})
SETTINGS = {
    "title": "Dense",
    "repository": "owner/net",
    "size": len(WEIGHTS),
    "sha256": hashlib.sha256(WEIGHTS).hexdigest(),
    "graph": "net.onnxtxt",
    "model": "net.onnx",
}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A local stand-in for Hugging Face, which lists the requests that it gets."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.requests.append(self.path)

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "hub"))
    server.requests = []
    server.file = tmp_path / "hub/owner/net/resolve/main/model.safetensors"
    server.file.parent.mkdir(parents=True)
    server.file.write_bytes(WEIGHTS)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "我的 project"
    folder.mkdir()
    (folder / "net.onnxtxt").write_text(GRAPH)
    configure(folder)
    return folder


def configure(folder, **changes):
    (folder / "download.toml").write_text(tomlkit.dumps(SETTINGS | changes))


def assert_refused(project, message):
    before = set(project.parent.rglob("*"))
    with pytest.raises(InputError, match=message):
        fetch(project)
    assert set(project.parent.rglob("*")) == before


def test_fetch_writes_a_model_that_runs_with_the_weights(hub, project):
    progress = []
    with watching_progress(progress.append):
        fetch(project)
    session = onnxruntime.InferenceSession((project / "net.onnx").read_bytes())
    x = np.float32([[1, 10]])
    np.testing.assert_array_equal(session.run(None, {"x": x})[0], x @ WEIGHT)
    assert progress[-1] == ("Downloading Dense", len(WEIGHTS), len(WEIGHTS))
    assert missing_download(project) is None


def test_asking_what_is_missing_contacts_nobody(hub, project):
    download = missing_download(project)
    assert (download.title, download.size) == ("Dense", len(WEIGHTS))
    assert hub.requests == []


def test_the_source_is_hugging_face_by_default(project, monkeypatch):
    monkeypatch.delenv("HF_ENDPOINT", raising=False)
    assert missing_download(project).source.startswith("https://huggingface.co/owner/net/")


def test_an_ordinary_project_needs_nothing(tmp_path):
    assert missing_download(tmp_path) is None


def test_an_existing_model_is_never_replaced(hub, project):
    (project / "net.onnx").write_text("mine")
    fetch(project)
    assert (project / "net.onnx").read_text() == "mine"
    assert hub.requests == []


@pytest.mark.parametrize("served", [WEIGHTS[:-1], WEIGHTS[:-1] + b"x"], ids=["short", "changed"])
def test_other_bytes_are_refused(hub, project, served):
    hub.file.write_bytes(served)
    assert_refused(project, "SHA-256")


def test_a_missing_file_is_explained(hub, project):
    hub.file.unlink()
    assert_refused(project, "cannot download .*not found")


def test_a_hub_that_is_down_is_explained(hub, project):
    hub.shutdown()
    hub.server_close()
    assert_refused(project, "Check the network connection")


@pytest.mark.parametrize(
    ("graph", "message"),
    [("nonsense", "not ONNX in text form"), (GRAPH.replace("[2,3]", "[3,2]"), "fc.weight")],
    ids=["syntax", "shape"],
)
def test_a_graph_that_does_not_fit_is_refused(hub, project, graph, message):
    (project / "net.onnxtxt").write_text(graph)
    assert_refused(project, message)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("model", "../net.onnx"),
        ("model", "..\\net.onnx"),
        ("graph", "../net.onnxtxt"),
        ("repository", "owner/../net"),
        ("size", 2**40),
        ("colour", "red"),
    ],
)
def test_a_bad_setting_is_named_before_any_request(hub, project, key, value):
    configure(project, **{key: value})
    assert_refused(project, rf"download\.toml: .*{key}")
    assert hub.requests == []
