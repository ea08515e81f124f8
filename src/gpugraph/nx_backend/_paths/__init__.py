"""NetworkX's shortest paths, breadth-first searches and measures of distance."""

# Importing these fills OFFERS.
from gpugraph.nx_backend._paths import (  # noqa: F401
    all_pairs,
    eccentricity,
    floyd_warshall,
    generic,
    single_source,
    traversal,
)
