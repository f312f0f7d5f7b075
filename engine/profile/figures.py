"""Estimates as text. Two digits are all that an estimate can support."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context

_TIME_UNITS = (1.0, "ms"), (1e-3, "µs")
_SIZE_UNITS = (2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B")
_RATE_UNITS = (1e9, "GB/s"), (1e6, "MB/s"), (1e3, "kB/s")
_COUNT_UNITS = (1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")


def _unit(value: float, units: tuple[tuple[float, str], ...]) -> tuple[float, str]:
    return next((unit for unit in units if value >= unit[0]), units[-1])


def rounded(value: float, rounding: str = ROUND_HALF_EVEN) -> str:
    return f"{Context(2, rounding).create_decimal(f'{value:.9g}'):,f}"


def interval(low: float, high: float) -> str:
    """Rounded outwards, so that it never claims more than the estimate does."""
    return f"{rounded(low, ROUND_FLOOR)}–{rounded(high, ROUND_CEILING)}"


def time_unit(ms: float) -> tuple[float, str]:
    """Its length in milliseconds, and its name."""
    return _unit(ms, _TIME_UNITS)


def duration(ms: float) -> str:
    length, unit = time_unit(ms)
    return f"{rounded(ms / length)} {unit}"


def latency(range_ms: tuple[float, float]) -> str:
    low, high = range_ms
    length, unit = time_unit(high)
    return f"{interval(low / length, high / length)} {unit}"


def size(count: float) -> str:
    """Bytes are counted and not estimated, so they get a third digit."""
    length, unit = _unit(count, _SIZE_UNITS)
    value = count / length
    return f"{value:.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def bandwidth(bytes_per_second: float) -> str:
    length, unit = _unit(bytes_per_second, _RATE_UNITS)
    return f"{rounded(bytes_per_second / length)} {unit}"


def amount(count: int) -> str:
    """It ends in a prefix, for the unit to follow without a space."""
    length, unit = _unit(count, _COUNT_UNITS)
    return f"{rounded(count / length)} {unit}"


def share(part: float) -> str:
    """Never rounded to none or to all."""
    if 0 < part < 0.01:
        return "<1%"
    return ">99%" if 0.99 < part < 1 else f"{part:.0%}"
