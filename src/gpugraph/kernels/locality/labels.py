"""One vertex's step of label propagation. It is compiled for both devices."""

from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array

VOTERS = 32  # a hub hears only its first neighbours, which bounds the cost of a step


def next_label(rows: Csr, labels: Array, vertex: Integer, by_vote: bool, votes: Array) -> Integer:
    """The largest label among `vertex` and its neighbours; `by_vote`, the largest most common one.

    `votes` is scratch for VOTERS labels.
    """
    start = rows.indptr[vertex] + 0  # + 0 makes it signed
    n_votes = min(rows.indptr[vertex + 1] + 1 - start, VOTERS)
    votes[0] = labels[vertex]
    for k in range(1, n_votes):
        votes[k] = labels[rows.indices[start + k - 1]]
    best, best_support = votes[0], 0
    for k in range(n_votes):
        support = 0
        if by_vote:
            for other in range(k, n_votes):
                support += votes[other] == votes[k]
        if support > best_support or (support == best_support and votes[k] > best):
            best, best_support = votes[k], support
    return best
