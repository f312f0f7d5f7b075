from PySide6.QtGui import QColor

from engine.analysis.palette import class_color
from engine.analysis.report import Box, Said, SampleAnswer, SampleName
from studio.panels.results.answers import Scenes


def test_the_slider_decides_which_boxes_are_drawn(application, qtbot):
    sure, faint = Box(0, "<b>cat", 0.9, (10, 30, 40, 60)), Box(1, "dog", 0.1, (50, 30, 90, 60))
    scenes = Scenes()
    qtbot.addWidget(scenes)
    scenes.resize(600, 300)
    scenes.start_at(0.25)
    answer = SampleAnswer("a", (100, 80), Said((sure,), (faint,)), Said((sure,)))
    scenes.show_answer(SampleName("a", None), answer)

    def drawn(scene):
        image = scene.grab().toImage()
        across = {image.pixel(x, image.height() * 6 // 10) for x in range(image.width())}
        return [index for index in (0, 1) if QColor(*class_color(index)).rgb() in across]

    assert drawn(scenes.quantized) == [0]
    scenes.slider.setValue(8)
    assert (drawn(scenes.reference), drawn(scenes.quantized)) == ([0], [0, 1])
    scenes.slider.setValue(95)
    assert drawn(scenes.quantized) == []
