"""What a search from one set of sources is asked for."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from gpugraph.graph.arguments import checked_cutoff, checked_rows
from gpugraph.graph.placed import PlacedGraph


class Search(NamedTuple):
    sources: np.ndarray  # distinct rows
    cutoff: float = math.inf
    direction: str = "out"  # which it always is in an undirected graph

    @classmethod
    def checked(cls, graph: PlacedGraph, source: Any, cutoff: Any, direction: str) -> Search:
        if not len(rows := checked_rows("source", source, graph.n_vertices)):
            raise ValueError("source is empty; give at least one row")
        return cls(np.unique(rows), checked_cutoff(cutoff), direction if graph.directed else "out")
