"""How a file was understood, in words."""

from __future__ import annotations

from typing import NamedTuple

from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.data import GraphData


class Report(NamedTuple):
    data: GraphData
    format: str
    has_weights: bool
    columns: tuple[str, ...] = ()
    ends_from: str = ""
    weights_from: str = ""

    @classmethod
    def of(cls, listing: Listing, data: GraphData) -> Report:
        origins = listing.columns, listing.ends_from, listing.weights_from
        return cls(data, listing.description, listing.weights is not None, *origins)

    @classmethod
    def of_saved(cls, data: GraphData) -> Report:
        return cls(data, "a saved graph", has_weights=True)

    def phrase(self) -> str:
        """Such as "an edge list with a header, with weights from column 'km', undirected"."""
        weights = self.weights_from and f", with weights from {self.weights_from}"
        return f"{self.format}{weights}, {self._direction()}"

    def facts(self) -> dict[str, str]:
        data = self.data
        facts = {
            "format": self.format,
            "columns" if self.ends_from else "attributes": ", ".join(self.columns),
            "ends": self.ends_from,
            "direction": self._direction(),
            "weights": self._weights(),
            "vertices": f"{data.n_vertices:,}",
            "edges": f"{data.n_edges:,}",
            "self-loops": f"{data.loops:,}",
            "merged rows": self._merged_rows(),
        }
        return {name: text for name, text in facts.items() if text}

    def _direction(self) -> str:
        return "directed" if self.data.directed else "undirected"

    def _weights(self) -> str:
        data = self.data
        if not self.has_weights:
            unread = ", ".join(map(repr, data.unread_weights))
            return f"none, but it has {unread}; see --weight-column" if unread else "none"
        weights = data.csr.weights
        span = f"{weights.min():g} to {weights.max():g}" if len(weights) else "none"
        return f"{span}, from {self.weights_from}" if self.weights_from else span

    def _merged_rows(self) -> str:
        data = self.data
        count = f"{data.repeats:,}"
        if data.conflict:
            edge = data.edge_name(data.conflict)
            return f"{count}; edge {edge} was given different weights, see --duplicates"
        if not data.repeats:
            return count
        return (
            f"{count}, by {data.rule}" if data.rule else f"{count}, not added up; see --duplicates"
        )
