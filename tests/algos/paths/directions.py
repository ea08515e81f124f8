"""What a search in some direction sees of a matrix."""

import numpy as np
import scipy.sparse as sp


def along(matrix, direction):
    """The matrix whose arcs are the edges in that direction. Of two between a pair, the lighter."""
    arcs = matrix.tocoo()
    ends = {
        "out": [arcs.coords],
        "in": [arcs.coords[::-1]],
        "both": [arcs.coords, arcs.coords[::-1]],
    }
    lengths = np.full(matrix.shape, np.inf)
    for pairs in ends[direction]:
        np.minimum.at(lengths, pairs, arcs.data)
    kept = np.nonzero(lengths < np.inf)
    return sp.csr_array((lengths[kept], np.int32(kept)), matrix.shape)
