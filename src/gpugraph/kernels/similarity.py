"""Comparing SCAN's similarities exactly, compiled for both devices."""

EPS_SCALE = 10**9  # eps is held as a whole number of these parts
EPS_SCALE_SQUARED = EPS_SCALE**2
_LOW = 2**31 - 1


def reaches(shared: int, sizes: int, top: int, bottom: int) -> bool:
    """Whether shared² / sizes >= top / bottom. All are int64, and each side's terms under 2⁶².

    The cross products need 124 bits, so their difference is taken in digits of 31.
    """
    square = shared * shared
    a1, a0, b1, b0 = square >> 31, square & _LOW, bottom >> 31, bottom & _LOW
    c1, c0, d1, d0 = top >> 31, top & _LOW, sizes >> 31, sizes & _LOW
    carry = (a0 * b0 - c0 * d0) >> 31
    carry = ((a1 * b0 + a0 * b1) - (c1 * d0 + c0 * d1) + carry) >> 31
    return a1 * b1 - c1 * d1 + carry >= 0
