"""One vertex's step in the label rounds that find a cache-friendly order. For both devices."""

from typing import Any

from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array

VOTERS = 32  # a hub hears only its first neighbours, which bounds the cost of a step


def next_label(rows: Csr, labels: Array, vertex: Integer, by_vote: bool, votes: Array) -> Any:
    """The largest label around `vertex`; with `by_vote`, the largest of the most common."""
    start = rows.indptr[vertex] + 0
    count = min(rows.indptr[vertex + 1] + 1 - start, VOTERS)
    votes[0] = labels[vertex]
    for k in range(1, count):
        votes[k] = labels[rows.indices[start + k - 1]]
    best, best_support = votes[0], 0
    for k in range(count):
        support = 0
        if by_vote:
            for other in range(k, count):
                support += votes[other] == votes[k]
        if support > best_support or (support == best_support and votes[k] > best):
            best, best_support = votes[k], support
    return best
