"""NetworkX's shortest paths, breadth-first searches and measures of distance."""

from gpugraph.nx_backend._functions.paths import (  # noqa: F401
    all_pairs,
    eccentricity,
    floyd_warshall,
    generic,
    single_source,
    traversal,
)
