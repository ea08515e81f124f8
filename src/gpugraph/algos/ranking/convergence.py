"""What the rankings that iterate share: their two arguments, their dtypes, and their errors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gpugraph.graph.arguments import check_whole_number, checked_number

_FLOAT32_NOISE = 1e-7  # the L1 change that float32's rounding keeps up, times 1 - alpha


class NotConverged(ValueError):
    """The scores did not settle. Pickles name this class."""

    last_iterate: Any


class Diverges(ValueError):
    """The scores grow without end."""


def checked_limits(tol: Any, max_iter: Any) -> tuple[float, int]:
    check_whole_number("max_iter", max_iter, least=0)
    return checked_number("tol", tol, math.inf, "0 or more"), int(max_iter)


def precisions(alpha: float, tol: float, max_iter: int) -> list[tuple[type, int]]:
    """PageRank's dtypes, each with its most iterations. float64 takes over from a stall."""
    if not tol:
        return [(np.float32, max_iter)]
    if min(tol, 2) * (1 - alpha) < _FLOAT32_NOISE:  # no change is over 2
        return [(np.float64, max_iter)]
    enough = math.log(min(tol, 1) / 2) / math.log(max(alpha, 0.1))  # the change is under 2 alpha**k
    return [(np.float32, math.ceil(enough) + 1), (np.float64, max_iter)]


def not_converged(name: str, tol: float, max_iter: int, last_iterate: Any) -> NotConverged:
    error = NotConverged(
        f"{name} did not converge to tol={tol:g} in max_iter={max_iter} iterations; raise "
        "either, or take the scores so far from this error's last_iterate"
    )
    error.last_iterate = last_iterate
    return error
