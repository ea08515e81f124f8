"""Numbering groups of vertices."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.runtime.arrays import Array


def numbered(xp: Any, firsts: Array) -> Array:
    """Labels from 0 without gaps, from the first row of each row's group."""
    numbers = xp.cumsum(firsts == xp.arange(len(firsts), dtype=np.int32), dtype=np.int32)
    numbers -= 1
    return numbers.take(firsts)
