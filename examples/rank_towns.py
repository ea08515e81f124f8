"""Generate five towns in a row, joined by single roads, and find the busiest crossings."""

from itertools import pairwise

import numpy as np

import gpugraph as gg

TOWNS, CROSSINGS, STREETS = ["north", "mill", "market", "ford", "south"], 200, 700

rng = np.random.default_rng(0)
roads = [
    (f"{town}-{one}", f"{town}-{other}")
    for town in TOWNS
    for one, other in rng.integers(CROSSINGS, size=(STREETS, 2))
]
roads += [(f"{one}-1", f"{other}-0") for one, other in pairwise(TOWNS)]

graph = gg.Graph.from_edges(*zip(*roads, strict=True))
scores = gg.bc(graph, normalized=True)

print(graph)
for row in np.argsort(-scores)[:8]:
    print(f"{graph.ids[row]:10} {scores[row]:.3f}")
