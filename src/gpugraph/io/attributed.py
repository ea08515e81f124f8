"""Graphs whose files give attributes to nodes and edges, as GraphML, GML, GEXF and JSON do."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from gpugraph.graph.convert import attributes
from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.io.reading import Reading
from gpugraph.io.tables.spellings import ids_of

Attributes = dict[str, Any]


class Edge(NamedTuple):
    source: Hashable
    target: Hashable
    is_directed: bool
    attributes: Attributes


@dataclass
class Network:
    """Every edge as the file lists it, so that none is lost before repeats are merged."""

    description: str
    is_directed: bool  # if it has no edges to say so
    nodes: dict[Hashable, Attributes] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)

    def listing(
        self, reading: Reading, label: str = "id", weights: Sequence[str] = ("weight",)
    ) -> Listing:
        """`label` and `weights` are the attributes to look for, unless `reading` names others."""
        ends = [end for edge in self.edges for end in edge[:2]]
        self.nodes |= {end: {} for end in ends if end not in self.nodes}
        number_of = {node: number for number, node in enumerate(self.nodes)}
        ids, row_of = self._ids(reading, label)
        tails, heads = row_of[list(map(number_of.__getitem__, ends))].reshape(-1, 2).T
        both_ways = np.array([not edge.is_directed for edge in self.edges], bool)
        is_undirected = both_ways.all() if self.edges else not self.is_directed
        kind: Kind = "edges" if is_undirected else "directed"
        listing = Listing(self.description, kind, ids, tails, heads, None, both_ways=both_ways)

        all_attributes = [edge.attributes for edge in self.edges]
        examples = attributes.examples(all_attributes)
        listing = listing._replace(columns=tuple(map(str, examples)))
        wanted = weights if reading.weight is True else [reading.weight]
        names = next(filter(None, (_in_any_case(name, examples) for name in wanted)), [])
        if not names:
            return attributes.without_weights(listing, reading.weight, examples)
        values = [next((one[name] for name in names if name in one), 1) for one in all_attributes]
        return attributes.with_weights(listing, names[0], values)

    def _ids(self, reading: Reading, usual: str) -> tuple[np.ndarray, np.ndarray]:
        """The ids, and each node's row. They are the attribute asked for, else `usual`, else id."""
        names = list(self.nodes)
        label = reading.label or usual
        if label != "id":
            labels = [data.get(label) for data in self.nodes.values()]
            given: list[Hashable] = [str(one) for one in labels if one is not None]
            if len(set(given)) == len(names):
                names = given
            elif reading.label:
                present = sorted({"id", *chain.from_iterable(self.nodes.values())})
                raise ValueError(
                    f"label={label!r} does not give each node its own name; the nodes' attributes "
                    f"are {', '.join(map(repr, present))}"
                )
            elif given:
                reading.doubts.append(
                    "its labels are not distinct, so the vertices go by their ids; say which "
                    "attribute names them with label= (--label), such as label='id'"
                )
        spellings = list(map(str, names))
        ids, row_of = ids_of(spellings)
        if len(ids) < len(names):  # such as 7 and 7.0, which the file has told apart
            ids, row_of = np.unique(np.array(spellings, object), return_inverse=True)
        return ids, row_of


def _in_any_case(wanted: Any, present: Attributes) -> list[str]:
    """The attributes with this name in any letter case, the exact one first."""
    alike = [name for name in present if str(name).casefold() == str(wanted).casefold()]
    return [] if wanted is None else sorted(alike, key=lambda name: name != wanted)
