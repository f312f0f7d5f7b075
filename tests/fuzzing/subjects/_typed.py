"""Damage to the samples of typed files."""

from tests.fuzzing.mutators import mutate_bytes, mutate_tokens
from tests.typed_files import TYPED, write_typed


def damaged(rng, folder, name, text=None):
    text = text or TYPED[name].spelled(rng.choice(" \t"), rng.choice("/\\"))
    encoding = rng.choice(("utf_8", "utf_8", "utf_8_sig", "gb18030", "utf_16"))
    if rng.random() < 0.2:
        return write_typed(folder, name, mutate_bytes(rng, text.encode(encoding)))
    return write_typed(folder, name, mutate_tokens(rng, text).encode(encoding))
