"""The edges that a file, a table or a NetworkX graph lists, before they are merged."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from gpugraph.layouts.edges import Edges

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
    both_ways: np.ndarray | bool = False  # which edges become two arcs, in a directed graph
    unread_weights: tuple[str, ...] = ()  # without weights: the names that could have given some
    # For messages:
    columns: tuple[str, ...] = ()  # the names of a table's columns, or of the edges' attributes
    ends_from: str = ""
    weights_from: str = ""

    def with_directions(self, both_ways: np.ndarray | bool) -> Listing:
        """The listing, given which edges are undirected. A mixture makes a directed graph."""
        if np.all(both_ways):
            return self
        return self._replace(kind="directed", both_ways=both_ways)

    def edges(self) -> Edges:
        weights = np.ones(len(self.tails)) if self.weights is None else self.weights
        return Edges(self.tails, self.heads, weights)

    def arcs(self) -> Edges:
        """The edges for a directed graph."""
        edges = self.edges()
        if not np.any(self.both_ways):
            return edges
        back = self.both_ways & (self.tails != self.heads)
        mirrors = self.heads[back], self.tails[back], edges.weights[back]
        return Edges(*map(np.append, edges, mirrors))
