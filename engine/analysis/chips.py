"""One model on several targets, side by side."""

import msgspec


class TargetRow(msgspec.Struct, frozen=True):
    """The figures are None where the conversion failed, and the SQNR also without samples."""

    target: str
    title: str
    vendor_accepts: bool = False
    errors: int = 0  # that the checker found
    npu_mac_share: float | None = None
    latency_ms: float | None = None
    latency_range_ms: tuple[float, float] | None = None
    arena_bytes: int | None = None
    constants_bytes: int | None = None
    sqnr_db: float | None = None  # of the worst output
    failure: str | None = None
