"""Numbering groups of vertices."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.runtime.arrays import Array


def numbered(xp: Any, first_rows: Array) -> Array:
    """int32 labels from 0 without gaps, in order of the groups' first rows.

    `first_rows[v]` is the first row of the group that v is in.
    """
    numbers = xp.cumsum(first_rows == xp.arange(len(first_rows), dtype=np.int32), dtype=np.int32)
    numbers -= 1
    return numbers.take(first_rows)
