"""The measures of similarity between two vertices. Each is made from a total and the two degrees.

The *total* has a term for each common neighbour, which is 1 unless the measure weighs them by their
degrees. For SCAN's measure, a vertex is also its own neighbour, which adds 2 if the two are joined.
"""

from typing import Any

import numpy as np

from gpugraph.kernels.primitives.types import Integer, Number

MEASURES = "jaccard", "cosine", "overlap", "scan", "common", "adamic_adar", "resource_allocation"
JACCARD, COSINE, OVERLAP, SCAN, COMMON, ADAMIC_ADAR, RESOURCE_ALLOCATION = range(len(MEASURES))
WEIGHED = ADAMIC_ADAR, RESOURCE_ALLOCATION


def score(measure: Integer, total: Number, a: Number, b: Number, sqrt: Any = np.sqrt) -> Number:
    """Of either device's arrays, or in a kernel, which gives `math.sqrt`. Degrees are floats."""
    if measure == JACCARD:
        return total / (a + b - total)
    if measure == COSINE:
        return total / sqrt(a * b)
    if measure == OVERLAP:
        return total / (b + (a - b) * (a < b))  # the smaller
    if measure == SCAN:
        return total / sqrt((a + 1) * (b + 1))
    return total * 1.0


def added_by_edge(measure: int) -> int:
    """What an edge between the two vertices adds to their total."""
    return 2 if measure == SCAN else 0


def terms_by_degree(measure: int, max_degree: int) -> np.ndarray:
    """The term of a common neighbour of each degree, worked out alike for every device."""
    degree = np.arange(max_degree + 1.0)
    if measure == ADAMIC_ADAR:  # a leaf is common only to its one neighbour and itself
        return (degree > 1) / np.log(np.maximum(degree, 2))
    return 1 / np.maximum(degree, 1) if measure == RESOURCE_ALLOCATION else np.ones_like(degree)
