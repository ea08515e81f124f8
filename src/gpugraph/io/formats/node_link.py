"""Node-link JSON, as NetworkX, D3, vis.js, graphology and Cytoscape.js write it."""

from __future__ import annotations

import json
import math
from collections.abc import Hashable
from typing import Any

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.attributed import Attributes, Edge, Network, truth
from gpugraph.io.reading import Reading
from gpugraph.runtime.libraries import failing_as

_WRAPPERS = "data", "attributes"  # round a node's or an edge's fields


def parse(data: bytes, reading: Reading) -> Listing:
    with failing_as("it is not valid JSON"):
        document = json.loads(data)
    nodes, links = (list(map(_fields, items)) for items in _nodes_and_links(document))
    with failing_as("it is not a node-link graph"):
        network = _network(document, nodes, links, reading)
    has_ids = not nodes or "id" in nodes[0] or "key" in nodes[0]
    # D3's examples call the weight "value".
    return network.listing(reading, "id" if has_ids else "name", ("weight", "value"))


def _nodes_and_links(document: Any) -> tuple[list[Any], list[Any]]:
    top = document if isinstance(document, dict) else {}
    for place in top, top.get("elements"), top.get("graph"):
        if isinstance(place, dict) and isinstance(nodes := place.get("nodes", []), list):
            lists = [place[key] for key in ("links", "edges") if isinstance(place.get(key), list)]
            if lists:
                return nodes, [link for one in lists for link in one]
    raise ValueError(
        "it is not a node-link graph, which has lists of 'nodes' and of 'links' or 'edges'; for a "
        "list of edges alone, use Graph.from_pandas(pandas.read_json(path))"
    )


def _network(
    document: Attributes, nodes: list[Attributes], links: list[Attributes], reading: Reading
) -> Network:
    facts = _fields(document.get("graph")) | _fields(document.get("options")) | _fields(document)
    is_of_directed_type = facts.get("type") in ("directed", "mixed")  # graphology's
    is_directed = truth("directed", facts.get("directed", is_of_directed_type))
    ids = [_as_id(node.get("id", node.get("key", at))) for at, node in enumerate(nodes)]
    network = Network("node-link JSON", is_directed, list(zip(ids, nodes, strict=True)))
    pairs = [(_pop_end(link, "source", "from"), _pop_end(link, "target", "to")) for link in links]
    id_of = _id_of_each_end({end for pair in pairs for end in pair}, ids, nodes, reading)
    for (source, target), link in zip(pairs, links, strict=True):
        own_direction = is_directed and not truth("undirected", link.pop("undirected", False))
        network.edges.append(Edge(id_of[source], id_of[target], own_direction, link))
    return network


def _pop_end(link: Attributes, usual: str, other: str) -> Hashable:
    """Take one end out of the link's fields, where it has either of these names."""
    if usual not in link and other not in link:
        raise ValueError(f"a link has neither {usual!r} nor {other!r}")
    return _as_id(link.pop(usual if usual in link else other))


def _id_of_each_end(
    ends: set[Hashable], ids: list[Hashable], nodes: list[Attributes], reading: Reading
) -> dict[Hashable, Hashable]:
    """Links give their ends by id; or else, as in D3, by name or by place in the list of nodes."""
    strangers = ends - set(ids)
    if not (ids and strangers):
        return {end: end for end in ends}
    stranger = min(strangers, key=str)
    names = [node.get("name") for node in nodes]
    for keys, way in (ids, "id"), (names, "name"), (range(len(ids)), "place in the list"):
        id_of = dict(zip(map(str, keys), ids, strict=True))
        if len(id_of) == len(set(ids)) and all(str(end) in id_of for end in ends):
            if any(id_of[str(end)] != end for end in ends - strangers):
                reading.doubts.append(
                    f"the end {stranger!r} is no node's id, so all links were taken to give their "
                    f"ends by {way}; if they give ids, correct that one"
                )
            return {end: id_of[str(end)] for end in ends}
    raise ValueError(f"a link has the end {stranger!r}, which is not among the nodes")


def _fields(item: Any) -> Attributes:
    """A node's or a link's fields, in one dict. A node may also be just its id."""
    if not isinstance(item, dict):
        return {"id": item}
    wrapped = [item[key] for key in _WRAPPERS if isinstance(item.get(key), dict)]
    fields = {name: value for part in (*wrapped, item) for name, value in part.items()}
    return {name: value for name, value in fields.items() if value is not None}


def _as_id(value: Any) -> Hashable:
    if isinstance(value, list):  # as NetworkX writes a tuple
        return tuple(map(_as_id, value))
    if isinstance(value, dict) or (isinstance(value, float) and math.isnan(value)):
        raise ValueError(f"an id must be text or a number, not {value!r}")
    return value
