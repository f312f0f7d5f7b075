"""The prototxt fields that are understood, by name, and their reading into plain data.

Forks of Caffe clash on field numbers but agree on names, so only names are stated here.
"""

import difflib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.importers.caffe.prototxt import Field, Message, Scalar

# Each field is name:kind, and * marks a repeated one. Kinds: u unsigned, i integer, f float,
# b bool, s text, A|B an enumeration in the order of its numbers, or the name of another message.
# A bare name matters only to training, and is dropped.
_PARAMETERS = {
    "argmax_param": "out_max_val:b top_k:u axis:i",
    "batch_norm_param": "use_global_stats:b eps:f scale_bias:b moving_average_fraction "
    "scale_filler bias_filler engine",
    "bias_param": "axis:i num_axes:i filler",
    "bn_param": "bn_mode:LEARN|INFERENCE eps:f frozen momentum scale_filler shift_filler "
    "slope_filler bias_filler engine",
    "clip_param": "min:f max:f",
    "concat_param": "axis:i concat_dim:u",
    "continuation_indicator_param": "time_step:u batch_size:u",
    "convolution_param": "num_output:u bias_term:b pad:u* kernel_size:u* stride:u* dilation:u* "
    "group:u pad_h:u pad_w:u kernel_h:u kernel_w:u stride_h:u stride_w:u axis:i "
    "weight_filler bias_filler engine force_nd_im2col cudnn_convolution_algo_seeker "
    "conv_algos_override",
    "crop_param": "axis:i offset:u*",
    "custom_param": "shape:shape*",
    "detection_output_param": "num_classes:u share_location:b background_label_id:i "
    "nms_param:nms code_type:|CORNER|CENTER_SIZE|CORNER_SIZE keep_top_k:i confidence_threshold:f "
    "variance_encoded_in_target:b save_output_param save_file visualize visualize_threshold",
    "dropout_param": "dropout_ratio:f scale_train:b engine",
    "dummy_data_param": "shape:shape* data_filler",
    "eltwise_param": "operation:PROD|SUM|MAX coeff:f* stable_prod_grad",
    "elu_param": "alpha:f",
    "exp_param": "base:f scale:f shift:f",
    "flatten_param": "axis:i end_axis:i",
    "inner_product_param": "num_output:u bias_term:b axis:i transpose:b weight_filler bias_filler",
    "input_param": "shape:shape*",
    "interp_param": "height:u width:u zoom_factor:u shrink_factor:u pad_beg:i pad_end:i",
    "log_param": "base:f scale:f shift:f",
    "lrn_param": "local_size:u alpha:f beta:f k:f norm_region:ACROSS_CHANNELS|WITHIN_CHANNEL "
    "engine",
    "memory_data_param": "batch_size:u channels:u height:u width:u",
    "mvn_param": "normalize_variance:b across_channels:b eps:f",
    "norm_param": "across_spatial:b channel_shared:b eps:f scale_filler",
    "pass_through_param": "num_output:u block_height:u block_width:u",
    "permute_param": "order:u*",
    "pooling_param": "pool:MAX|AVE|STOCHASTIC kernel_size:u stride:u pad:u kernel_h:u kernel_w:u "
    "stride_h:u stride_w:u pad_h:u pad_w:u global_pooling:b round_mode:CEIL|FLOOR ceil_mode:b "
    "engine",
    "power_param": "power:f scale:f shift:f",
    "prelu_param": "channel_shared:b filler",
    "prior_box_param": "min_size:f* max_size:f* aspect_ratio:f* flip:b clip:b variance:f* "
    "img_size:u img_h:u img_w:u step:f step_h:f step_w:f offset:f",
    "proposal_param": "feat_stride:u base_size:u min_size:u ratio:f* scale:f* pre_nms_topn:u "
    "post_nms_topn:u nms_thresh:f",
    "psroi_pooling_param": "spatial_scale:f output_dim:u group_size:u",
    "python_param": "module:s layer:s param_str:s",
    "recurrent_param": "num_output:u expose_hidden:b weight_filler bias_filler debug_info",
    "reduction_param": "operation:|SUM|ASUM|SUMSQ|MEAN axis:i coeff:f",
    "relu_param": "negative_slope:f engine",
    "reorg_param": "stride:u reverse:b",
    "reshape_param": "shape:shape axis:i num_axes:i",
    "roi_pooling_param": "pooled_h:u pooled_w:u spatial_scale:f",
    "scale_param": "axis:i num_axes:i bias_term:b filler bias_filler",
    "shuffle_channel_param": "group:u",
    "sigmoid_param": "engine",
    "slice_param": "axis:i slice_dim:u slice_point:u*",
    "softmax_param": "axis:i engine",
    "spp_param": "pyramid_height:u pool:MAX|AVE|STOCHASTIC engine",
    "swish_param": "beta:f",
    "tanh_param": "engine",
    "threshold_param": "threshold:f",
    "tile_param": "axis:i tiles:u",
    "transform_param": "scale:f crop_size:u mean_file:s mean_value:f* force_color:b force_gray:b "
    "mirror",
    "upsample_param": "scale:f scale_h:u scale_w:u pad_out_h:b pad_out_w:b upsample_h:u "
    "upsample_w:u",
}
# Number formats in NVIDIA's and TI's forks. They leave the float network as it is.
_FORMATS = "forward_type backward_type forward_math backward_math"
_STRUCTURE = {
    "net": "name:s input:s* input_dim:i* input_shape:shape* state:state layer layers "
    "force_backward debug_info quantize net_quantization_param "
    + " ".join(f"default_{name}" for name in _FORMATS.split()),
    "layer": "name:s type:s bottom:s* top:s* include:rule* exclude:rule* param:param* phase "
    "loss_weight loss_param propagate_down blobs_lr weight_decay blob_share_mode "
    f"{_FORMATS} quantization_param cudnn_math_override debug "
    + " ".join(f"{name}:{name}" for name in _PARAMETERS),
    "param": "name:s lr_mult decay_mult share_mode",
    "rule": "phase:TRAIN|TEST min_level:i max_level:i stage:s* not_stage:s*",
    "state": "level:i stage:s* phase",
    "shape": "dim:i*",
    "nms": "nms_threshold:f top_k:i eta:f",
}
_MESSAGES = {
    message: {name: kind for name, _, kind in (field.partition(":") for field in fields.split())}
    for message, fields in (_PARAMETERS | _STRUCTURE).items()
}

_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_INTEGER_LIMIT = 2**31
_FLOAT_LIMIT = 3.4028235e38
_WANTED = {
    "u": f"a whole number from 0 to {_INTEGER_LIMIT - 1:,}",
    "i": "a whole number that fits 32 bits",
    "f": "a finite number",
    "b": "true or false",
    "s": "a text",
}


class FieldReader:
    """Turns parsed fields into dictionaries. Unless strict, it keeps those it does not know."""

    def __init__(self, path: Path, layer: str | None = None, strict: bool = True) -> None:
        self.path = path
        self.layer = layer
        self.strict = strict

    def read(self, message: Message, kind: str) -> dict[str, Any]:
        known = _MESSAGES.get(kind, {})
        data: dict[str, Any] = {}
        for field in message:
            field_kind = known.get(field.name)
            if field_kind is None:
                if self.strict:
                    raise self._unknown(field, kind)
                data.setdefault(field.name, []).append(self._untyped(field))
            elif field_kind.endswith("*"):
                data.setdefault(field.name, []).append(self._typed(field, field_kind[:-1]))
            elif field_kind:
                value = self._typed(field, field_kind)
                if data.setdefault(field.name, value) != value:
                    raise self._error(field, f"'{field.name}' is given twice, with two values")
        return data

    def _typed(self, field: Field, kind: str) -> Any:
        if kind in _MESSAGES:
            if not isinstance(field.value, Scalar):
                return self.read(field.value, kind)
            if kind == "param":  # V1 layers give only its name
                return {"name": field.value.text}
            raise self._error(field, f"'{field.name}' must be a block in braces")
        value = _convert(field.value.text, kind) if isinstance(field.value, Scalar) else None
        if value is None:
            wanted = _WANTED.get(kind) or "one of " + kind.strip("|").replace("|", ", ")
            found = repr(field.value.text[:40]) if isinstance(field.value, Scalar) else "a block"
            raise self._error(field, f"'{field.name}' must be {wanted}, not {found}")
        return value

    def _untyped(self, field: Field) -> Any:
        if not isinstance(field.value, Scalar):
            return self.read(field.value, "")
        text = field.value.text
        guesses = [] if field.value.quoted else [_convert(text, kind) for kind in "ifb"]
        return next((guess for guess in guesses if guess is not None), text)

    def _unknown(self, field: Field, kind: str) -> InputError:
        close = difflib.get_close_matches(field.name[:80], _MESSAGES[kind], 1, 0.75)
        hint = f"; did you mean '{close[0]}'?" if close else ""
        place = "a Caffe network" if kind == "net" else f"'{kind}'"
        return self._error(field, f"'{field.name[:80]}' is not a known field of {place}{hint}")

    def _error(self, field: Field, message: str) -> InputError:
        return InputError(message, self.path, field.line, self.layer)


def _convert(text: str, kind: str) -> Any:
    """The value that the text stands for, or None if it is not of this kind."""
    if kind == "s":
        return text
    if kind == "b":
        return _BOOLEANS.get(text.lower())
    if "|" in kind:
        choices = kind.split("|")
        by_number = {str(number): choice for number, choice in enumerate(choices)}
        return (text.upper() if text.upper() in choices else by_number.get(text)) or None
    with suppress(ValueError):
        if kind == "f":
            number = float(text.removesuffix("f").removesuffix("F"))
            return number if abs(number) <= _FLOAT_LIMIT else None
        whole = int(text, 8 if re.fullmatch(r"-?0\d+", text) else 0)
        return whole if (0 if kind == "u" else -_INTEGER_LIMIT) <= whole < _INTEGER_LIMIT else None
    return None
