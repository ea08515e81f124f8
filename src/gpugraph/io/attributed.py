"""Graphs whose files give attributes to nodes and edges, as GraphML, GML, GEXF and JSON do."""

from __future__ import annotations

import re
from collections import Counter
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

TRUTHS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
_SURROGATE = re.compile("[\ud800-\udfff]")  # an escape can give one, but UTF-8 cannot hold it


class Edge(NamedTuple):
    source: Hashable
    target: Hashable
    is_directed: bool
    attributes: Attributes


def truth(name: str, value: object) -> bool:
    """What a flag such as `directed` says, in any of the formats' spellings."""
    if (found := TRUTHS.get(str(value).strip().lower())) is None:
        raise ValueError(f"it gives {value!r} for {name!r}, which must be true or false, or 1 or 0")
    return found


@dataclass
class Network:
    """Every node and edge as the file lists it, so that none is lost before repeats are merged."""

    description: str
    is_directed: bool  # if it has no edges to say so
    nodes: list[tuple[Hashable, Attributes]] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    node_defaults: Attributes = field(default_factory=dict)
    edge_defaults: Attributes = field(default_factory=dict)

    def listing(
        self, reading: Reading, label: str = "id", weights: Sequence[str] = ("weight",)
    ) -> Listing:
        """`label` and `weights` are the attributes to look for, unless `reading` names others."""
        ends = [end for edge in self.edges for end in edge[:2]]
        nodes = self._all_nodes(ends, reading)
        number_of = {node: number for number, node in enumerate(nodes)}
        ids, row_of = _numbered(self._names(nodes, reading, label))
        tails, heads = row_of[list(map(number_of.__getitem__, ends))].reshape(-1, 2).T
        both_ways = np.array([not edge.is_directed for edge in self.edges], bool)
        is_undirected = both_ways.all() if self.edges else not self.is_directed
        kind: Kind = "edges" if is_undirected else "directed"
        listing = Listing(self.description, kind, ids, tails, heads, None, both_ways=both_ways)
        return self._weighted(listing, reading, weights)

    def note_unread_edges(self, count: int, reading: Reading) -> None:
        """Add a doubt if the file has more things that look like edges than were read."""
        if count > len(self.edges):
            reading.doubts.append(
                f"{count - len(self.edges):,} of its {count:,} edges are misspelt or out of place, "
                "and were not read"
            )

    def _all_nodes(self, ends: list[Hashable], reading: Reading) -> dict[Hashable, Attributes]:
        """The declared nodes, each once, and then any others that are ends of edges."""
        nodes: dict[Hashable, Attributes] = {}
        for node, given in self.nodes:
            nodes.setdefault(node, {}).update(given)
        counts = Counter(str(node) for node, _ in self.nodes)
        if len(counts) < len(self.nodes):
            name, count = counts.most_common(1)[0]
            reading.doubts.append(f"{count} of its nodes have the id {name!r}; change all but one")
        undeclared: dict[Hashable, Attributes] = {end: {} for end in ends if end not in nodes}
        if nodes and undeclared:
            reading.doubts.append(
                f"an edge has the end {next(iter(undeclared))!r}, which is not among its nodes; "
                "all such ends became vertices too"
            )
        return nodes | undeclared

    def _names(self, nodes: dict[Hashable, Attributes], reading: Reading, usual: str) -> list[str]:
        """What each node is called: the attribute asked for, else `usual`, else its id."""
        label = reading.label or usual
        if label != "id":
            labels = [given.get(label, self.node_defaults.get(label)) for given in nodes.values()]
            names = [str(one) for one in labels if one is not None]
            if len(set(names)) == len(nodes):
                return names
            if reading.label:
                present = sorted({"id", *self.node_defaults, *chain.from_iterable(nodes.values())})
                raise ValueError(
                    f"label={label!r} does not give each node its own name; the nodes' attributes "
                    f"are {', '.join(map(repr, present))}"
                )
            if names:
                reading.doubts.append(
                    "its labels are not distinct, so the vertices go by their ids; say which "
                    "attribute names them with label= (--label), such as label='id'"
                )
        return list(map(str, nodes))

    def _weighted(self, listing: Listing, reading: Reading, usual: Sequence[str]) -> Listing:
        """The listing with the weights that were asked for, else the first of `usual` it has."""
        of_edges = [edge.attributes for edge in self.edges]
        examples = attributes.examples([self.edge_defaults, *of_edges])
        listing = listing._replace(columns=tuple(map(str, examples)))
        wanted = usual if reading.weight is True else [reading.weight]
        names = next(filter(None, (_in_any_case(name, examples) for name in wanted)), [])
        if not names:
            return attributes.without_weights(listing, reading.weight, examples)

        def weight_in(given: Attributes, otherwise: object) -> object:
            return next((given[name] for name in names if name in given), otherwise)

        default = weight_in(self.edge_defaults, 1)
        values = [weight_in(given, default) for given in of_edges]
        return attributes.with_weights(listing, names[0], values)


def _numbered(names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The ids in order, and the row of each name."""
    if broken := next(filter(_SURROGATE.search, names), None):
        raise ValueError(f"the id {broken!r} holds half of a character; correct its escape")
    ids, row_of = ids_of(names)
    if len(ids) < len(names):  # such as 7 and 7.0, which the file has told apart
        ids, row_of = np.unique(np.array(names, object), return_inverse=True)
    return ids, row_of


def _in_any_case(wanted: Any, present: Attributes) -> list[str]:
    """The attributes with this name in any letter case, the exact one first."""
    alike = [name for name in present if str(name).casefold() == str(wanted).casefold()]
    return [] if wanted is None else sorted(alike, key=lambda name: name != wanted)
