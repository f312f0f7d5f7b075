"""Float Caffe models. The NNIE and NVDLA bundles are written with the same writer."""

from engine.exporters.bundle import Bundle
from engine.exporters.caffe.files import caffe_files
from engine.exporters.caffe.net import Flavour
from engine.exporters.caffe.writer import caffe_net
from engine.exporters.source import Source
from engine.exporters.vendor.edges import channels_first
from engine.exporters.vendor.wording import ends_table
from engine.rewrites import rewrite

_CAFFE_1 = (
    "AbsVal", "Bias", "BNLL", "Concat", "Convolution", "Deconvolution", "Eltwise", "ELU", "Exp",
    "InnerProduct", "Log", "LRN", "MVN", "Pooling", "Power", "PReLU", "Reduction", "ReLU",
    "Reshape", "Scale", "Sigmoid", "Silence", "Slice", "Softmax", "TanH", "Threshold",
)  # fmt: skip
_FORKS = ("Interp", "Normalize", "Permute", "Proposal", "PSROIPooling", "ROIPooling")
PLAIN = Flavour("caffe", (*_CAFFE_1, *_FORKS), names_results=True)


def bundle(source: Source) -> Bundle:
    model, _ = source.float_model(PLAIN.format)
    net, name = caffe_net(channels_first(rewrite(model)), PLAIN), source.name
    needed = ", ".join(sorted({layer.type for layer in net.layers}.intersection(_FORKS)))
    readers = f"It needs a Caffe that has {needed}." if needed else "Its layers are Caffe 1.0's."
    readme = f"""\
`{name}.prototxt` and `{name}.caffemodel` hold the float model, with batch normalization folded in
and no quantization. {readers} OpenCV 4 opens it so:

    cv2.dnn.readNetFromCaffe("{name}.prototxt", "{name}.caffemodel")

{ends_table(*net.ends())}"""
    return Bundle(caffe_files(net, name), readme)
