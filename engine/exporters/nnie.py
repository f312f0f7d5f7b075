"""What HiSilicon's mapper takes: a marked Caffe model, a .cfg, an image list and a mean file."""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir

from engine.exporters.bundle import Bundle
from engine.exporters.caffe import PLAIN
from engine.exporters.caffe.files import caffe_files
from engine.exporters.caffe.net import Flavour, Net
from engine.exporters.caffe.writer import caffe_net
from engine.exporters.source import Source
from engine.exporters.vendor import wording
from engine.exporters.vendor.edges import before_cpu_tail, channels_first
from engine.exporters.vendor.feeds import Feed, Files, feeds_of, preparation, project_files, stem_of
from engine.exporters.vendor.tuned import (
    constant,
    drafted,
    is_tuned,
    real_numbers,
    through_rectifiers,
)
from engine.graph.model import Model
from engine.graph.values import attribute, constant_input, name_of
from engine.importers.caffe.caffemodel import to_blob
from engine.net.network import CpuLayer
from engine.quantize.arithmetics.nnie import read_bits
from engine.quantize.drafting import Draft
from engine.targets.marks import CPU, HIGH_PRECISION
from engine.targets.target import Target

_LONGEST_NAME = 31
_SMALLEST_SCALE = 1 / 4096
_IMAGE_TYPES = {"planar": 1, "yuv420sp": 3, "yuv422sp": 5}
_ROI_POOLS = ("ROIPooling", "PSROIPooling")


def bundle(source: Source) -> Bundle:
    _, target = source.float_model("nnie")
    draft, name = drafted(source, "nnie", real_numbers if is_tuned(source) else None), source.name
    ending = before_cpu_tail(source, draft.simplified)
    marks, inner = _marks(draft), {v: v.name for node in ending.model.graph for v in node.outputs}
    model = channels_first(ending.model)
    marks |= {name_of(value): marks[old] for value, old in inner.items() if old in marks}
    feeds = feeds_of(source, model)
    scales = [_one_scale(model, feed) for feed in feeds]
    net = caffe_net(model, _flavour(target), marks)
    settings, files = _mapper_settings(source, net), caffe_files(net, name)
    for place, (feed, scale) in enumerate(zip(feeds, scales, strict=True)):
        settings += _input_settings(feed, scale, place, feeds, files)
    files[f"{name}.cfg"] = "".join(f"[{key}] {value}\n" for key, value in settings)
    names = {tensor: blob.name for tensor, blob in net.outputs.items()}
    files |= project_files(
        source, feeds, [{"name": name, "config": f"{name}.cfg"}], ending.task, names
    )
    readme = wording.paragraphs(
        _STEPS.format(name=name),
        wording.ends_table(*net.ends()),
        wording.cut_off(ending.dropped),
        preparation(feeds),
        _FOLDED if any(feed.steps and np.ptp(feed.steps.scale) for feed in feeds) else "",
        _ON_CPU if any(layer.name.endswith(CPU) for layer in net.layers) else "",
        wording.TUNED if is_tuned(source) else "",
        _OWN_RANGES,
    )
    return Bundle(files, readme, list(model.outputs) if ending.dropped else ())


_STEPS = """\
Run HiSilicon's mapper in this folder, where the paths of `{name}.cfg` start, or open that file in
RuyiStudio. It writes `{name}.wk`. Chips with NNIE 1.2, such as Hi3516DV300, need `nnie_mapper_12`.

    nnie_mapper_11 {name}.cfg

To simulate this very bundle:

    npu-studio run ."""
_FOLDED = (
    "NNIE has one `data_scale` for all channels, so what differs among them is in the first layer."
)
_ON_CPU = "Layers whose names end in `_cpu` lie between the NPU's segments: your code runs them."
_OWN_RANGES = (
    "The mapper takes no ranges, and measures its own on the image list. This bundle was not tried "
    "with the mapper, which is not part of NPU Studio."
)


def _flavour(target: Target) -> Flavour:
    known = target.layer_types.get("caffe")
    types = (*known.npu, *known.cpu) if known and known.complete else PLAIN.types
    return Flavour("nnie", types, reads_marks=True, longest_name=_LONGEST_NAME)


def _marks(draft: Draft) -> dict[str, str]:
    """By the tensor that each operation gives. A fused activation goes by its layer's mark."""
    demands, marks = draft.demands, {}
    wide = {layer.output.name for layer in demands.layers if read_bits(layer, demands) > 8}
    for node in draft.simplified.graph if demands.recipe.bits == 8 else ():
        for value in node.outputs:
            planned = (v.name for v in through_rectifiers(value) if v.name in demands.writers)
            if next(planned, None) in wide:
                marks[name_of(value)] = HIGH_PRECISION
    for layer in draft.plan.layers():
        if isinstance(layer, CpuLayer) and layer.kind != "Proposal":
            marks |= dict.fromkeys((tensor.name for tensor in layer.outputs), CPU)
    return marks


def _one_scale(model: Model, feed: Feed) -> float:
    """The input's `data_scale`. The model is changed to apply the rest of each channel's scale."""
    if feed.steps is None:
        return 1.0
    scales = feed.scales()
    shared = max(scales) if max(scales) > _SMALLEST_SCALE else 1.0
    rest = np.array(scales) / shared
    if (rest == 1).all():
        return shared
    source = next(value for value in model.graph.inputs if value.name == feed.name)
    readers = source.consumers()
    if all(node.op_type == "Conv" and constant_input(node, 1) is not None for node in readers):
        for node in readers:
            weights, groups = constant_input(node, 1), attribute(node, "group", 1)
            assert weights is not None
            factors = np.repeat(rest.reshape(groups, -1), len(weights) // groups, axis=0)
            node.replace_input_with(1, constant(node, "scaled", weights * factors[..., None, None]))
        return shared
    first = next(node for node in model.graph if node in readers)
    scaled = ir.val(f"{feed.name}/scaled", source.dtype, source.shape)
    source.replace_all_uses_with(scaled)
    factor = constant(first, "scales", rest.reshape(1, -1, 1, 1))
    product = ir.node("Mul", [source, factor], outputs=[scaled], name=scaled.name)
    model.graph.insert_before(first, product)
    return shared


def _mapper_settings(source: Source, net: Net) -> list[tuple[str, object]]:
    name, recipe, hardware = source.name, source.recipe, source.compiled.hardware
    is_marked = any(layer.name.endswith(HIGH_PRECISION) for layer in net.layers)
    return [
        ("prototxt_file", f"./{name}.prototxt"),
        ("caffemodel_file", f"./{name}.caffemodel"),
        ("instruction_name", f"./{name}"),
        ("net_type", int(any(layer.type in _ROI_POOLS for layer in net.layers))),
        ("compile_mode", 1 if recipe.bits > 8 else 2 if is_marked else 0),
        ("is_simulation", 0),
        ("batch_num", min(source.compiled.batch, 256)),
        ("sparse_rate", f"{recipe.sparsity:g}"),
        ("internal_stride", 32 if hardware and hardware.alignment == 32 else 16),
    ]


def _input_settings(
    feed: Feed, scale: float, place: int, feeds: Sequence[Feed], files: Files
) -> list[tuple[str, object]]:
    """Adds the files that they name."""
    stem, steps = stem_of("calibration", place, feeds), feed.steps
    mean_file, norm_type = "null", 0
    if steps is None:
        rows = (" ".join(map(str, row.ravel())) + "\n" for row in feed.calibration)
        files[f"{stem}.txt"] = "".join(rows)
    else:
        files |= feed.pictures(feed.calibration, stem)
        mean = stem_of("mean", place, feeds)
        if feed.has_mean_image:
            mean_file, norm_type = f"{mean}.binaryproto", 1
            files[mean_file] = to_blob(steps.mean[None]).SerializeToString()
        elif steps.mean.any():
            mean_file, norm_type = f"{mean}.txt", 2
            files[mean_file] = "".join(f"{value}\n" for value in feed.means())
    return [
        ("image_list", f"./{stem}.txt"),
        ("image_type", _IMAGE_TYPES[steps.pixel_format] if steps else 0),
        ("RGB_order", "RGB" if steps and steps.color == "RGB" else "BGR"),
        ("norm_type", norm_type + 3 * (scale != 1)),
        ("mean_file", f"./{mean_file}" if norm_type else mean_file),
        ("data_scale", np.format_float_positional(scale, trim="0")),
    ]
