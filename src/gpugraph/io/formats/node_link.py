"""Node-link JSON, as NetworkX, D3, vis.js, graphology and Cytoscape.js write it."""

from __future__ import annotations

import json
from collections.abc import Hashable
from typing import Any

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.attributed import Attributes, Edge, Network
from gpugraph.io.reading import Reading
from gpugraph.runtime.libraries import failing_as

_WRAPPERS = "data", "attributes"  # round a node's or an edge's fields


def parse(data: bytes, reading: Reading) -> Listing:
    with failing_as("it is not valid JSON"):
        document = json.loads(data)
    nodes, links = _nodes_and_links(document)
    with failing_as("it is not a node-link graph"):
        network = _network(document, list(map(_fields, nodes)), list(map(_fields, links)))
    has_ids = not nodes or "id" in _fields(nodes[0]) or "key" in _fields(nodes[0])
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


def _network(document: Attributes, nodes: list[Attributes], links: list[Attributes]) -> Network:
    facts = _fields(document.get("graph")) | _fields(document.get("options")) | document
    is_directed = bool(facts.get("directed", facts.get("type") in ("directed", "mixed")))
    network = Network("node-link JSON", is_directed)
    ids = [_hashable(node.get("id", node.get("key", at))) for at, node in enumerate(nodes)]
    network.nodes = dict(zip(ids, nodes, strict=True))
    ends = [
        _hashable(link.pop(other if other in link and usual not in link else usual))
        for link in links
        for usual, other in (("source", "from"), ("target", "to"))
    ]
    id_of = _id_of_each_end(set(ends), ids, nodes)
    for source, target, link in zip(ends[::2], ends[1::2], links, strict=True):
        own_direction = is_directed and not link.pop("undirected", False)
        network.edges.append(Edge(id_of[source], id_of[target], own_direction, link))
    return network


def _id_of_each_end(
    ends: set[Hashable], ids: list[Hashable], nodes: list[Attributes]
) -> dict[Hashable, Hashable]:
    """Links give their ends by id; or else, as in D3, by name or by place in the list of nodes."""
    names = [_hashable(node.get("name")) for node in nodes]
    for keys in ids or list(ends), list(map(str, ids)), names, list(range(len(ids))):
        id_of = dict(zip(keys, ids or keys, strict=True))
        if ends <= id_of.keys() and len(id_of) == len(set(ids or keys)):
            return id_of
    stranger = min(ends - set(ids), key=str)
    raise ValueError(f"a link has the end {stranger!r}, which is not among the nodes")


def _fields(item: Any) -> Attributes:
    """A node's or a link's fields, in one dict. A node may also be just its id."""
    if not isinstance(item, dict):
        return {"id": item}
    wrapped = [item[key] for key in _WRAPPERS if isinstance(item.get(key), dict)]
    fields = {name: value for part in (*wrapped, item) for name, value in part.items()}
    return {name: value for name, value in fields.items() if value is not None}


def _hashable(value: Any) -> Hashable:
    """NetworkX writes a tuple as a list."""
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
