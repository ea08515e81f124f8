"""Counting shortest paths in float64, and beyond its range. Compiled for both devices.

Only ratios of counts matter, so a source's count starts at the bottom of float64's range, which
leaves room for 2**1920 paths. A search that passes the limit is abandoned and done again with
wide numbers: a float64 and a separate exponent.

The backward pass replaces each vertex's path count by its coefficient, which is
(targets + dependency) / path count. A vertex's dependency is then its path count times the sum of
its successors' coefficients, and an edge carries its tail's count times its head's coefficient.

An edge of length zero is infinitesimally long. So of the equally short paths to a vertex, only
those with the fewest such edges are counted, and they make no cycle.
"""

import math

FIRST_COUNT = 2.0**-960
COUNT_LIMIT = 2.0**960  # the margin lets 2**31 counts, or their reciprocals, be added
ZERO_EXPONENT = -(2**30)  # of a wide zero, so that it never sets the scale of a sum


def credit_of(dependency: float, targets: float, endpoints: float, is_source: bool) -> float:
    """What one search adds to a vertex's score. The source is an end of all its paths."""
    return dependency * endpoints if is_source else dependency + targets * endpoints


def add_wide(a: float, a_exponent: int, b: float, b_exponent: int) -> tuple[float, int]:
    """The sum a * 2**a_exponent + b * 2**b_exponent, as a float in [0.5, 1) and its exponent."""
    larger = max(a_exponent, b_exponent)
    fraction, carry = math.frexp(
        math.ldexp(a, a_exponent - larger) + math.ldexp(b, b_exponent - larger)
    )
    return fraction, larger + carry
