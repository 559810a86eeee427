"""Sizes past which a file is damaged or hostile rather than large."""

FIELD_BYTES = 131_072
ROW_BYTES = 4 << 20
COLUMNS = 20_000
VALUES = 100_000
"""Distinct values of one attribute."""
UNPACKED_BYTES = 64 << 20
UNPACKED_RATIO = 200
"""A packed file may unpack to `UNPACKED_BYTES`, or to this many times its size if that is more."""


def unpacks_too_far(packed: int, unpacked: int) -> bool:
    return unpacked > max(UNPACKED_BYTES, UNPACKED_RATIO * packed)
