"""Counting shortest paths in float64, and beyond its range. Compiled for both devices.

Only ratios of counts matter, so a source's count starts at the bottom of float64's range, which
leaves room for 2**1920 paths. A search that passes the limit is abandoned and done again with
wide numbers: a float64 and a separate exponent.
"""

import math

FIRST_COUNT = 2.0**-960
COUNT_LIMIT = 2.0**960  # the margin lets 2**31 counts, or their reciprocals, be added
ZERO_EXPONENT = -(2**30)


def is_step(before: float, length: float, after: float, stretch: float) -> bool:
    """Whether an edge lies on a shortest path, given its ends' distances. False if one is NaN."""
    return before + length <= after * stretch


def add_wide(total: float, scale: int, value: float, exponent: int) -> tuple[float, int]:
    """total * 2**scale + value * 2**exponent, as a float in [0.5, 1) and its exponent."""
    larger = max(scale, exponent)
    fraction, carry = math.frexp(
        math.ldexp(total, scale - larger) + math.ldexp(value, exponent - larger)
    )
    return fraction, larger + carry
