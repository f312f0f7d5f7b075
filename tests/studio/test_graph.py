from xml.etree import ElementTree

import onnx
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog

from studio.panels.graph.panel import View

Key = Qt.Key
INPUT = 'input: "data" input_shape { dim: 1 dim: 4 dim: 16 dim: 16 }\n'
MARKUP = "<b>a & b</b>"


def layer(name, kind, *bottoms, rest=""):
    reads = " ".join(f'bottom: "{bottom}"' for bottom in bottoms)
    return f'layer {{ name: "{name}" type: "{kind}" {reads} top: "{name}" {rest} }}\n'


def conv(name, bottom, window="kernel_size: 3 pad: 1", outputs=4):
    rest = f"convolution_param {{ num_output: {outputs} {window} }}"
    return layer(name, "Convolution", bottom, rest=rest)


def residual_net(times):
    text = INPUT + conv("sum0", "data", "kernel_size: 3 stride: 2 dilation: 2")
    for n in range(1, times + 1):
        text += conv(f"conv{n}", f"sum{n - 1}") + layer(f"norm{n}", "BatchNorm", f"conv{n}")
        text += layer(f"sum{n}", "Eltwise", f"norm{n}", f"sum{n - 1}")
    return text + layer(MARKUP, "Softmax", f"sum{times}")


def open_model(user, folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    (folder / "project.toml").write_text(f'version = 1\n[[job]]\nname = "a"\nmodel = "{name}"\n')
    user.window.open_project(folder)
    user.wait(lambda: user.document.survey or user.document.obstacle)
    assert user.panels.graph.canvas.isVisible(), user.document.obstacle
    return user.panels.graph


def node(graph, name):
    return next(found for found in graph.canvas.boxes if found.box.name == name)


def lit(graph):
    return [found.box.name for found in graph.canvas.boxes if found.highlighted]


def colour_by(user, title):
    choice = user.panels.graph.colors.choice
    user.qtbot.keyClick(choice, Key.Key_Home)
    for _ in range(choice.findText(title)):
        user.qtbot.keyClick(choice, Key.Key_Down)
    assert choice.currentText() == title


def test_the_selection_follows_fusions_and_colours_follow_the_report(user):
    graph = user.panels.graph
    user.open_example("fashion_caffe")
    user.run()
    user.settle()
    user.show(graph)
    assert graph.view is View.COMPILED
    fused = max(graph.canvas.boxes, key=lambda found: len(found.box.sources))
    first, *_, last = fused.box.sources
    assert graph.canvas.artist.precision(fused) == "int8"
    user.click_box(fused)
    user.click(graph.stage.buttons[View.SOURCE])
    assert lit(graph) == list(fused.box.sources)
    user.click_box(node(graph, last))
    user.click(graph.stage.buttons[View.COMPILED])
    assert lit(graph) == [first] and user.document.selection.layer == fused.layer.index
    user.click(graph.stage.buttons[View.SOURCE])
    assert lit(graph) == [last]

    user.click(graph.stage.buttons[View.COMPILED])
    costs = user.document.report.profile.layers
    for title, cost in (
        ("Time", lambda c: c.ms),
        ("Memory", lambda c: c.input_bytes + c.output_bytes + c.weight_bytes),
    ):
        colour_by(user, title)
        key = graph.colors.legend.key
        (worst,) = [n for n in graph.canvas.boxes if n.box.layer == max(costs, key=cost).index]
        assert (worst.tint, worst.badge) == (key.stops[-1], key.labels[-1])
    colour_by(user, "Placement")
    on_cpu = {n.box.layer for n in graph.canvas.boxes if n.tint == graph.colors.legend.key.stops[1]}
    assert on_cpu == {each.index for each in user.document.layers if each.placement == "cpu"}


def test_views_keys_search_and_minimap_without_weights(user, tmp_path):
    graph = open_model(user, tmp_path, "net.prototxt", residual_net(12))
    canvas, press = graph.canvas, user.qtbot.keyClick
    assert node(graph, "sum0").box.detail == "3×3 /2 d2"
    assert canvas.artist.precision(node(graph, "sum0")) == "8 bits"
    assert [wire.shape for wire in canvas.sheet.wires[:2]] == [(1, 4, 16, 16), (1, 4, 6, 6)]
    assert not graph.stage.buttons[View.COMPILED].isEnabled()

    user.click_box(node(graph, "sum0"))
    for key, goal in (
        (Key.Key_Down, "conv1"),
        (Key.Key_Right, "sum1"),
        (Key.Key_Up, "norm1"),
    ):
        press(canvas, key)
        assert lit(graph) == [goal]
    user.click(graph.stage.buttons[View.OPTIMIZED])
    assert lit(graph) == ["conv1"] and node(graph, "conv1").box.sources == ("conv1", "norm1")

    user.type(graph.search.editor, "BATCHn")  # a type that is fused away
    assert (lit(graph), graph.search.count.text()) == (["conv1"], "1/12")
    press(graph.search.editor, Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert lit(graph) == ["conv12"] and canvas.visible_area.contains(node(graph, "conv12").area)
    user.click(graph.search.next)
    assert lit(graph) == ["conv1"]
    press(graph.search.editor, Key.Key_Escape)
    assert not any(found.found for found in canvas.boxes)

    goal = node(graph, "sum8")
    assert not canvas.visible_area.contains(goal.area)
    user.click(graph.minimap, graph.minimap.from_scene.map(goal.pos()).toPoint())
    assert canvas.visible_area.contains(goal.area)

    user.set("cpu_layers", "conv3")
    user.wait(lambda: node(graph, "conv3").reason)
    assert graph.view is View.OPTIMIZED and canvas.artist.shows_regions


def test_repeats_fold_and_a_search_opens_them(user, tmp_path):
    graph = open_model(user, tmp_path, "net.prototxt", residual_net(6))
    canvas = graph.canvas
    places = {found.box: found.pos() for found in canvas.boxes}
    (bracket,) = canvas.sheet.brackets
    user.click(canvas.viewport(), canvas.mapFromScene(bracket.handle.center()))
    assert [n.box.name for n in canvas.boxes] == ["data", "sum0", "6 × 3 layers", MARKUP, MARKUP]
    assert len(canvas.sheet.wires) == 4
    for wire in canvas.sheet.wires:
        assert wire.route[0][1] == pytest.approx(wire.start.area.bottom())
        assert wire.route[-1][1] == pytest.approx(wire.end.area.top())
        assert 0 < wire.end.area.top() - wire.start.area.bottom() < 100

    block = canvas.mapFromScene(canvas.boxes[2].pos())
    user.qtbot.mouseDClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(block))
    assert {found.box: found.pos() for found in canvas.boxes} == places
    user.click(graph.fold_button)
    assert len(canvas.boxes) == 5
    user.type(graph.search.editor, "norm4")
    assert lit(graph) == ["norm4"]
    user.qtbot.keyClick(canvas, Key.Key_Space)
    assert lit(graph) == ["6 × 3 layers"]


def test_export_keeps_names_as_text(user, tmp_path, monkeypatch):
    graph = open_model(user, tmp_path, "net.prototxt", residual_net(2))

    def export(name, kind=""):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), kind))
        user.click(graph.export_button)

    export("图 1.svg")
    texts = ElementTree.parse(tmp_path / "图 1.svg").iter("{http://www.w3.org/2000/svg}text")
    expected = {found.box.name for found in graph.canvas.boxes} | {MARKUP, "1×4×6×6", "NPU"}
    assert expected <= {text.text for text in texts}
    export("picture", "PNG (*.png)")
    image = QImage(str(tmp_path / "picture.png"))
    assert image.width() == pytest.approx(2 * graph.canvas.sheet.area.width(), abs=1)
    middle = (image.pixel(image.width() // 2, y) for y in range(image.height()))
    assert len(set(middle)) > 5
    export("picture.jpg")
    assert ".svg or .png" in user.notice and not (tmp_path / "picture.jpg").exists()


def onnx_model(inputs):
    text = f"""<ir_version: 10, opset_import: ["": 20]>
        net ({inputs}) => (float[] y) {{ a = Relu(x)  joined = Add(a, z)  y = Relu(joined) }}"""
    return onnx.parser.parse_model(text).SerializeToString()


UNEVEN = conv("a", "data", outputs=5) + layer("joined", "Eltwise", "a", "data")
UNWIRED = conv("a", "data") + layer("joined", "Eltwise", "a", "nowhere")


@pytest.mark.parametrize(
    ("name", "content", "culprit", "words"),
    [
        ("net.prototxt", INPUT + UNEVEN, "joined", "shape"),
        ("net.prototxt", INPUT + UNWIRED, "joined", "'nowhere'"),
        ("net.onnx", onnx_model("float[1, 3] x, float[1, 4] z"), "joined", "Add"),
        ("net.onnx", onnx_model("float[1, 3] x, float[1, W] z"), "z", "Pin it"),
    ],
    ids=["shapes", "bottom", "inference", "unpinned"],
)
def test_a_broken_model_is_drawn_with_its_culprit(user, tmp_path, name, content, culprit, words):
    graph = open_model(user, tmp_path, name, content)
    assert {n.box.name for n in graph.canvas.boxes if n.has_error} == {culprit}
    assert len(graph.canvas.sheet.before[node(graph, "joined")]) == 2
    assert graph.notice.isVisible() and not graph.stage.buttons[View.OPTIMIZED].isEnabled()
    (finding,) = user.panels.problems.model.rows
    assert (finding.severity, finding.layer) == ("error", culprit) and words in finding.message
    assert lit(graph) == [culprit]
