"""NetworkX's functions, by family. Importing these fills `OFFERS`."""

from gpugraph.nx_backend._functions import (  # noqa: F401
    betweenness,
    centrality,
    communities,
    components,
    cores,
    degrees,
    forests,
    intersections,
    layout,
    matrices,
    paths,
    prediction,
    spectral,
    trees,
)
