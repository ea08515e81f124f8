"""The edges that a file, a table or a NetworkX graph lists, before they are merged."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

Kind = Literal["edges", "mirrored", "directed", "arcs"]


class Listing(NamedTuple):
    """Edges between rows of `ids`. `kind` says what they are:

    "edges": undirected; "mirrored": undirected, each listed both ways; "directed": directed;
    "arcs": directed, unless they turn out to be symmetric.
    """

    description: str  # of the source, for messages
    kind: Kind
    ids: np.ndarray
    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray | None
    duplicates: str | None = None  # how repeated edges merge, unless the user says

    def with_directions(self, both_ways: np.ndarray | bool) -> Listing:
        """The listing, given which edges are undirected. In a mixture, those become two arcs."""
        if np.all(both_ways):
            return self
        if not np.any(both_ways):
            return self._replace(kind="directed")
        back = both_ways & (self.tails != self.heads)
        return self._replace(
            kind="directed",
            tails=np.append(self.tails, self.heads[back]),
            heads=np.append(self.heads, self.tails[back]),
            weights=None if self.weights is None else np.append(self.weights, self.weights[back]),
        )
