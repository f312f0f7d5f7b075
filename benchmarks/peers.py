"""Other tools' post-training quantization: int8 activations, int8 weights with channel scales."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnx
import onnx_ir as ir

import engine
from engine.graph.runtime import Arrays, FloatSession
from engine.rewrites import rewrite

Run = Callable[[Arrays], Arrays]


def _folded(model: engine.Model) -> onnx.ModelProto:
    """Both tools ask for a graph whose batch norms are folded."""
    return ir.to_proto(rewrite(model).onnx_model)


def _emulated(model: bytes) -> Run:
    """In float between the roundings: ONNX Runtime's own int8 sums saturate without VNNI."""
    return FloatSession(model, threads=1).run


def reader_of(samples: Sequence[Arrays]) -> Any:
    """As ONNX Runtime's calibration takes them."""
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        remaining = iter(samples)

        def get_next(self) -> Arrays | None:
            return next(self.remaining, None)

    return Reader()


def onnx_runtime(model: engine.Model, samples: Sequence[Arrays], method: str) -> Run:
    from onnxruntime import quantization

    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(_folded(model), source)
        chosen = quantization.CalibrationMethod[method]
        quantization.quantize_static(
            source, result, reader_of(samples), per_channel=True, calibrate_method=chosen
        )
        return _emulated(result.read_bytes())


def nncf(model: engine.Model, samples: Sequence[Arrays]) -> Run:
    """With asymmetric activations. It leaves more tensors in float than an NPU can."""
    os.environ["NNCF_CI"] = "1"  # or it reports home
    import nncf

    result = nncf.quantize(
        _folded(model),
        nncf.Dataset(list(samples)),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(samples),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.DISABLE
        ),
    )
    return _emulated(result.SerializeToString())
