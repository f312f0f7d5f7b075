"""Published networks, written out again.

Only their geometry matters. Batch normalization is taken as folded, every activation is a ReLU,
and a detector ends at its heads, before boxes are decoded.
"""

from collections.abc import Callable, Sequence
from functools import partial

from graph_builder import Builder, Map

# Each stage's expansion, channels, blocks and stride.
MOBILENET_V2 = [
    *[(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2)],
    *[(6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)],
]
MOBILE_FACE_NET = [(2, 64, 5, 2), (4, 128, 1, 2), (2, 128, 6, 1), (4, 128, 1, 2), (2, 128, 2, 1)]


def lenet(b: Builder) -> list[Map]:
    x = b.input
    for channels in (20, 50):
        x = b.pool(b.conv(x, channels, 5, padded=False, relu=False))
    return [b.dense(b.relu(b.dense(x, 500)), 10)]


def _residual_stages(
    b: Builder,
    x: Map,
    stages: Sequence[tuple[int, int]],
    branch: Callable[[Map, int, int], Map],
    first_stride: int = 1,
) -> Map:
    for stage, (channels, blocks) in enumerate(stages):
        for stride in (2 if stage else first_stride, *[1] * (blocks - 1)):
            fits = stride == 1 and x.channels == channels
            shortcut = x if fits else b.conv(x, channels, 1, stride, relu=False)
            x = b.relu(b.add(branch(x, channels, stride), shortcut))
    return x


def _two_convolutions(b: Builder, x: Map, channels: int, stride: int) -> Map:
    return b.conv(b.conv(x, channels, 3, stride), channels, 3, relu=False)


def resnet18(b: Builder) -> list[Map]:
    x, stages = b.pool(b.conv(b.input, 64, 7, 2), 3), [(64, 2), (128, 2), (256, 2), (512, 2)]
    return b.classify(_residual_stages(b, x, stages, partial(_two_convolutions, b)))


def resnet_cifar(b: Builder) -> list[Map]:
    """The one that NVDLA's samples call ResNet-18."""
    x, stages = b.conv(b.input, 16, 3), [(16, 3), (32, 3), (64, 2)]
    return b.classify(_residual_stages(b, x, stages, partial(_two_convolutions, b)), 10)


def resnet50(b: Builder) -> list[Map]:
    def branch(x: Map, channels: int, stride: int) -> Map:
        x = b.conv(b.conv(x, channels // 4, 1, stride), channels // 4, 3)
        return b.conv(x, channels, relu=False)

    x, stages = b.pool(b.conv(b.input, 64, 7, 2), 3), [(256, 3), (512, 4), (1024, 6), (2048, 3)]
    return b.classify(_residual_stages(b, x, stages, branch))


def regnet_x(b: Builder, stages: Sequence[tuple[int, int]], group_width: int) -> list[Map]:
    def branch(x: Map, channels: int, stride: int) -> Map:
        x = b.conv(b.conv(x, channels), channels, 3, stride, groups=channels // group_width)
        return b.conv(x, channels, relu=False)

    return b.classify(_residual_stages(b, b.conv(b.input, 32, 3, 2), stages, branch, 2))


def _mobilenet_v1_stages(b: Builder, width: int) -> list[Map]:
    maps = [b.separable(b.conv(b.input, width, 3, 2), 2 * width)]
    for blocks in (2, 2, 6, 2):
        x = b.separable(maps[-1], 2 * maps[-1].channels, 2)
        for _ in range(blocks - 1):
            x = b.separable(x, x.channels)
        maps.append(x)
    return maps


def mobilenet_v1(b: Builder) -> list[Map]:
    return b.classify(_mobilenet_v1_stages(b, 32)[-1])


def _inverted_stages(
    b: Builder, x: Map, stages: Sequence[tuple[int, int, int, int]], smallest: int = 1
) -> list[Map]:
    """Where a stride would shrink a map below `smallest`, the layers after it dilate instead."""
    maps, dilation = [], 1
    for expansion, channels, blocks, first_stride in stages:
        for stride in (first_stride, *[1] * (blocks - 1)):
            dilates = x.size // stride < smallest
            y = x if expansion == 1 else b.conv(x, expansion * x.channels)
            y = b.conv(b.depthwise(y, 1 if dilates else stride, 3, dilation), channels, relu=False)
            x = b.add(x, y) if x[1:] == y[1:] else y
            dilation *= 1 + dilates
        maps.append(x)
    return maps


def _mobilenet_v2_stages(b: Builder, smallest: int = 1) -> list[Map]:
    return _inverted_stages(b, b.conv(b.input, 32, 3, 2), MOBILENET_V2, smallest)


def mobilenet_v2(b: Builder) -> list[Map]:
    return b.classify(b.conv(_mobilenet_v2_stages(b)[-1], 1280))


def mobile_face_net(b: Builder) -> list[Map]:
    x = _inverted_stages(b, b.depthwise(b.conv(b.input, 64, 3, 2)), MOBILE_FACE_NET)[-1]
    x = b.conv(b.conv(x, 512), 512, 7, groups=512, padded=False, relu=False)
    return [b.dense(x, 128)]


def deeplab(b: Builder) -> list[Map]:
    """MobileNetV2 at stride 16, with the decoder at stride 4 and 32 classes."""
    maps = _mobilenet_v2_stages(b, b.input.size // 16)
    top = maps[-1]
    pooled = b.conv(Map(b.node("GlobalAveragePool", top.name), top.channels, 1), 256)
    x = b.conv(b.concat(b.enlarge(pooled, top.size), b.conv(top, 256)), 256)
    x = b.concat(b.enlarge(x, 4, "linear"), b.conv(maps[1], 48))
    x = b.enlarge(b.conv(b.separable(b.separable(x, 256), 256), 32, relu=False), 4, "linear")
    return [x._replace(name=b.node("ArgMax", x.name, axis=1))]


def _pyramid(b: Builder, maps: Sequence[Map], width: int, merge: Callable[[Map], Map]) -> list[Map]:
    levels = [b.conv(maps[-1], width)]
    for x in maps[-2::-1]:
        levels.insert(0, merge(b.add(b.conv(x, width), b.enlarge(levels[0]))))
    return levels


def ssdlite_fpn(b: Builder) -> list[Map]:
    """The pyramid's width and the anchors are the usual ones; TI's were not at hand."""
    maps = _mobilenet_v2_stages(b)
    levels = _pyramid(b, maps[2::2], 256, partial(b.separable, channels=256))
    for _ in range(3):
        levels.append(b.separable(levels[-1], 256, 2))
    anchors = zip(levels, (4, 6, 6, 6, 4, 4), strict=True)
    return [b.separable(x, n * each, relu=False) for x, n in anchors for each in (4, 81)]


def retinaface(b: Builder) -> list[Map]:
    outputs = []
    for x in _pyramid(
        b, _mobilenet_v1_stages(b, 8)[2:], 64, partial(b.conv, channels=64, kernel=3)
    ):
        context = b.conv(x, 16, 3)
        deeper = b.conv(b.conv(context, 16, 3), 16, 3)
        x = b.concat(b.conv(x, 32, 3), b.conv(context, 16, 3), deeper)
        outputs += [b.conv(x, channels, relu=False) for channels in (4, 8, 20)]
    return outputs


def centerface(b: Builder) -> list[Map]:
    maps = _mobilenet_v2_stages(b)
    x = b.conv(maps[6], 24)
    for skipped in (maps[4], maps[2], maps[1]):
        x = b.add(b.relu(b.deconv(x)), b.conv(skipped, 24))
    x = b.conv(x, 24, 3)
    return [b.conv(x, channels, relu=False) for channels in (1, 2, 2, 10)]


def ssd_vgg(b: Builder) -> list[Map]:
    x, levels = b.input, []
    for stage, (channels, blocks) in enumerate([(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)]):
        x = b.pool(x) if stage else x
        for _ in range(blocks):
            x = b.conv(x, channels, 3)
        levels += [x] * (stage == 3)
    levels.append(b.conv(b.conv(b.pool(x, 3, 1), 1024, 3, dilation=6), 1024))
    for channels, stride in [(512, 2), (256, 2), (256, 1), (256, 1)]:
        x = b.conv(levels[-1], channels // 2)
        levels.append(b.conv(x, channels, 3, stride, padded=stride == 2))
    anchors = zip(levels, (4, 6, 6, 6, 4, 4), strict=True)
    return [b.conv(x, n * each, 3, relu=False) for x, n in anchors for each in (4, 21)]


def yolov2(b: Builder) -> list[Map]:
    """A pooling and a wider convolution stand for the reorganization of the skipped map."""
    x = skipped = b.conv(b.input, 32, 3)
    for channels, pairs in [(64, 0), (128, 1), (256, 1), (512, 2), (1024, 2)]:
        skipped, x = x, b.conv(b.pool(x), channels, 3)
        for _ in range(pairs):
            x = b.conv(b.conv(x, channels // 2), channels, 3)
    x = b.concat(b.conv(b.pool(skipped), 256), b.conv(b.conv(x, 1024, 3), 1024, 3))
    return [b.conv(b.conv(x, 1024, 3), 125, relu=False)]


def _cross_stage_network(b: Builder, stem: Map, depthwise: bool) -> list[Map]:
    """The backbone and neck of YOLOv5s and YOLOX. Wide poolings are chains of 3x3 ones."""

    def spatial(x: Map, channels: int, stride: int = 1) -> Map:
        return b.separable(x, channels, stride) if depthwise else b.conv(x, channels, 3, stride)

    def block(x: Map, channels: int, depth: int = 1, adds: bool = False) -> Map:
        y = b.conv(x, channels // 2)
        for _ in range(depth):
            z = spatial(b.conv(y, y.channels), y.channels)
            y = b.add(y, z) if adds else z
        return b.conv(b.concat(y, b.conv(x, channels // 2)), channels)

    maps = [stem]
    for depth in (1, 3, 3):
        x = spatial(maps[-1], 2 * maps[-1].channels, 2)
        maps.append(block(x, x.channels, depth, adds=True))
    width = maps[2].channels
    pools = [b.conv(spatial(maps[3], 4 * width, 2), 2 * width)]
    for _ in range(3):
        pools.append(b.pool(b.pool(pools[-1], 3, 1), 3, 1))
    top = b.conv(block(b.conv(b.concat(*pools), 4 * width), 4 * width), 2 * width)
    middle = b.conv(block(b.concat(b.enlarge(top), maps[3]), 2 * width), width)
    levels = [block(b.concat(b.enlarge(middle), maps[2]), width)]
    for lateral in (middle, top):
        x = b.concat(spatial(levels[-1], lateral.channels, 2), lateral)
        levels.append(block(x, x.channels))
    return levels


def yolov5s(b: Builder) -> list[Map]:
    levels = _cross_stage_network(b, b.conv(b.input, 32, 3, 2), depthwise=False)
    return [b.conv(x, 255, relu=False) for x in levels]


def yolox(b: Builder, width: int, depthwise: bool = False) -> list[Map]:
    """With TI's stem, in which a convolution takes the place of the slicing."""
    stem, outputs = b.conv(b.conv(b.input, 12, 3, 2), width, 3), []
    for level in _cross_stage_network(b, stem, depthwise):
        x = b.conv(level, 4 * width)
        for heads in ((80,), (4, 1)):
            y = x
            for _ in range(2):
                y = b.separable(y, y.channels) if depthwise else b.conv(y, y.channels, 3)
            outputs += [b.conv(y, channels, relu=False) for channels in heads]
    return outputs


ARCHITECTURES: dict[str, Callable[[Builder], list[Map]]] = {
    "CenterFace": centerface,
    "DeepLabV3 MobileNetV2": deeplab,
    "LeNet": lenet,
    "MobileFaceNet": mobile_face_net,
    "MobileNetV1": mobilenet_v1,
    "MobileNetV2": mobilenet_v2,
    "RegNetX-200MF": partial(
        regnet_x, stages=[(24, 1), (56, 1), (152, 4), (368, 7)], group_width=8
    ),
    "RegNetX-400MF": partial(
        regnet_x, stages=[(32, 1), (64, 2), (160, 7), (400, 12)], group_width=16
    ),
    "ResNet for CIFAR": resnet_cifar,
    "ResNet-18": resnet18,
    "ResNet-50": resnet50,
    "RetinaFace": retinaface,
    "SSD VGG-16": ssd_vgg,
    "SSDLite MobileNetV2 FPN": ssdlite_fpn,
    "YOLOv2": yolov2,
    "YOLOv5s": yolov5s,
    "YOLOX-Nano": partial(yolox, width=16, depthwise=True),
    "YOLOX-nano-lite": partial(yolox, width=16),
    "YOLOX-s-lite": partial(yolox, width=32),
}


def rebuild(name: str, size: int) -> tuple[Builder, list[Map]]:
    builder = Builder(size, channels=1 if name == "LeNet" else 3)
    return builder, ARCHITECTURES[name](builder)
