"""GraphML, parsed by ElementTree. The graphs nested in nodes are part of the whole.

NetworkX's reader is not used: it drops nested graphs and edges with a repeated id, and refuses a
mixture of directed and undirected edges.
"""

from __future__ import annotations

from xml.etree.ElementTree import Element

from gpugraph.graph.convert.listing import Listing
from gpugraph.io import xml
from gpugraph.io.attributed import Attributes, Edge, Network, truth
from gpugraph.io.reading import Reading


def parse(data: bytes, reading: Reading) -> Listing:
    root, top = xml.root_and_graph(data, reading, "GraphML")
    if top.find(".//hyperedge") is not None:
        raise ValueError("it has a hyperedge, but an edge must have two ends")
    keys = {key.get("id"): key for key in root.findall("key")}
    network = Network("GraphML", xml.says_directed(top, "edgedefault", False))
    network.node_defaults = _defaults(keys, "node")
    network.edge_defaults = _defaults(keys, "edge")
    for graph in top.iter("graph"):
        for node in graph.findall("node"):
            network.nodes.append((xml.required(node, "id"), _attributes(node, keys)))
        usual = xml.says_directed(graph, "edgedefault", network.is_directed)
        for edge in graph.findall("edge"):
            ends = xml.required(edge, "source"), xml.required(edge, "target")
            is_directed = truth("directed", edge.get("directed") or usual)
            network.edges.append(Edge(*ends, is_directed, _attributes(edge, keys)))
    network.note_unread_edges(xml.count_edges(root), reading)
    return network.listing(reading)


def _defaults(keys: dict[str | None, Element], owner: str) -> Attributes:
    own_keys = (key for key in keys.values() if key.get("for", "all") in (owner, "all"))
    return xml.without_blanks(
        {_name(key): xml.typed(key.findtext("default"), key.get("attr.type")) for key in own_keys}
    )


def _attributes(element: Element, keys: dict[str | None, Element]) -> Attributes:
    attributes = {}
    for data in element.findall("data"):
        key = keys.get(data.get("key"))
        if key is None:  # undeclared
            attributes[xml.required(data, "key")] = xml.typed(data.text, None)
        elif len(data):  # yEd's drawing
            label = data.findtext(f".//{element.tag.title()}Label")
            attributes["label"] = xml.typed(label, None) or attributes.get("label")
        else:
            attributes[_name(key)] = xml.typed(data.text, key.get("attr.type"))
    return xml.without_blanks(attributes)


def _name(key: Element) -> str:
    return key.get("attr.name") or xml.required(key, "id")
