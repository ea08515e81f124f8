"""The rows that a call starts from, and each rank's share of them."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.graph.arguments import listed_rows
from gpugraph.runtime import cores


def rows_or_all(name: str, given: Any, n: int, dtype: type = np.int64) -> np.ndarray:
    """The rows that an argument gives, in that order; by default, all."""
    return np.arange(n, dtype=dtype) if given is None else listed_rows(name, given, n, dtype)


def own_share(call: Call, count: int) -> slice:
    """This rank's part of `count` items. End to end, the ranks' parts are in order."""
    return cores.shares(count, call.comm.size)[call.comm.rank]
