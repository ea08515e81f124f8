"""Times node2vec's walks at the extremes of p and q, as Markdown rows.

python -m benchmarks.biases [GRAPH ...]

A GRAPH is a generated one, such as social20, or a key of DENSE.
"""

import functools
import sys

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from benchmarks.subjects import matrix_of
from benchmarks.timing import in_milliseconds, median_seconds

WALKS, STEPS = 1 << 17, 40
BIASES = (1, 1), (0.5, 2), (0.01, 1), (100, 1), (1, 0.01), (1, 100)


def near_clique():
    """1,000 vertices, with 99% of the possible edges."""
    upper = np.triu(np.random.default_rng(0).random((1000, 1000)) < 0.99, 1)
    return sp.csr_array(upper | upper.T, dtype=np.float32)


def scattered():
    """Four near-cliques, whose vertices are numbered at random."""
    return graphs.shuffled(sp.csr_array(sp.block_diag([near_clique()] * 4)))


DENSE = {"near-clique": near_clique, "scattered": scattered}


def main():
    print("| Graph |", " | ".join(f"{p}, {q}" for p, q in BIASES), "|")
    for name in sys.argv[1:] or ["social20", "kron20", "clique:1000", *DENSE]:
        matrix = DENSE[name]() if name in DENSE else matrix_of(name)
        starts = np.resize(graphs.sources(matrix, WALKS), WALKS)
        walk = functools.partial(gg.random_walks, gg.Graph(matrix), starts, STEPS, weighted=False)
        walk()
        times = (median_seconds(functools.partial(walk, p=p, q=q)) for p, q in BIASES)
        print("|", " | ".join([name, *map(in_milliseconds, times)]), "|", flush=True)


if __name__ == "__main__":
    main()
