"""What the rankings that iterate share: their two arguments, and their errors."""

from __future__ import annotations

import math
from typing import Any

from gpugraph.graph.arguments import check_whole_number, checked_number


class NotConverged(ValueError):
    """The scores did not settle. Pickles name this class."""

    last_iterate: Any


class Diverges(ValueError):
    """The scores grow without end."""


def checked_limits(tol: Any, max_iter: Any) -> tuple[float, int]:
    check_whole_number("max_iter", max_iter, least=0)
    return checked_number("tol", tol, math.inf, "0 or more"), int(max_iter)


def not_converged(name: str, tol: float, max_iter: int, last_iterate: Any) -> NotConverged:
    error = NotConverged(
        f"{name} did not converge to tol={tol:g} in max_iter={max_iter} iterations; raise "
        "either, or take the scores so far from this error's last_iterate"
    )
    error.last_iterate = last_iterate
    return error
