"""Pictures in every format, NumPy's files and mean images, read as a network's samples."""

import io
from functools import cache

import numpy as np
from PIL import Image

from engine.config.feed import Feed
from engine.importers.caffe.caffemodel import BlobProto, read_mean_blob
from engine.vision import open_samples, resolve_preprocessing
from tests.fuzzing.mutators import mutate_bytes

SHAPE = (1, 3, 6, 6)
_FORMS = {
    "jpg": "RGB L CMYK", "png": "RGB P RGBA I;16", "bmp": "RGB P 1", "ppm": "RGB I;16",
    "tif": "RGB CMYK I;16 LA", "webp": "RGB RGBA", "gif": "P", "jp2": "RGB",
}  # fmt: skip


@cache
def _seeds():
    pixels = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    exif, seeds = Image.Exif(), []
    exif[0x0112] = 6
    for suffix, modes in _FORMS.items():
        for mode in modes.split():
            picture = Image.fromarray(pixels if mode != "I;16" else pixels[..., 0]).convert(mode)
            format = Image.registered_extensions()[f".{suffix}"]
            picture.save(stream := io.BytesIO(), format, exif=exif)
            seeds.append((suffix, stream.getvalue()))
    for suffix, save in (("npy", np.save), ("npz", np.savez), ("npz", np.savez_compressed)):
        for array in (pixels[None], np.ones(SHAPE, np.float32)):
            save(stream := io.BytesIO(), array)
            seeds.append((suffix, stream.getvalue()))
    mean = BlobProto(num=1, channels=3, height=6, width=6, data=[1.0] * 108)
    return [*seeds, *[("binaryproto", mean.SerializeToString())] * 2]


def case(rng, folder):
    suffix, data = rng.choice(_seeds())
    path, head = folder / f"sample.{suffix}", rng.choice((64, 256, len(data)))
    path.write_bytes(mutate_bytes(rng, data[:head]) + data[head:])
    feed = Feed(
        resize=rng.choice(("stretch", "shorter_side", "letterbox", "none")),
        resize_like=rng.choice(("pillow", "opencv")),
        interpolation=rng.choice(("bilinear", "nearest", "area", "cubic")),
    )
    if suffix == "binaryproto":
        resolve_preprocessing(feed, "x", SHAPE, read_mean_blob(path))
        return
    steps = {"x": resolve_preprocessing(feed, "x", SHAPE)}
    assert open_samples({"x": path}, {"x": SHAPE}, steps)[-1].inputs["x"].shape == SHAPE
