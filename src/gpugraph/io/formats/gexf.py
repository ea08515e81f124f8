"""Gephi's GEXF, parsed by ElementTree. Nested nodes are part of the whole, and times are ignored.

NetworkX's reader is not used: it refuses a mixture of directed and undirected edges, and drops
edges with a repeated id.
"""

from __future__ import annotations

from xml.etree.ElementTree import Element

from gpugraph.graph.convert.listing import Listing
from gpugraph.io import xml
from gpugraph.io.attributed import Attributes, Edge, Network
from gpugraph.io.reading import Reading


def parse(data: bytes, reading: Reading) -> Listing:
    root, graph = xml.root_and_graph(data, reading, "GEXF")
    network = Network("GEXF", xml.says_directed(graph, "defaultedgetype", False))
    of_nodes, of_edges = _declared(graph, "node"), _declared(graph, "edge")
    network.node_defaults = _defaults(of_nodes)
    network.edge_defaults = _defaults(of_edges)
    for node in graph.iter("node"):
        network.nodes.append((xml.required(node, "id"), _attributes(node, of_nodes)))
    for edge in graph.iter("edge"):
        ends = xml.required(edge, "source"), xml.required(edge, "target")
        is_directed = xml.says_directed(edge, "type", network.is_directed)
        network.edges.append(Edge(*ends, is_directed, _attributes(edge, of_edges)))
    network.note_unread_edges(xml.count_edges(root), reading)
    return network.listing(reading)


def _declared(graph: Element, owner: str) -> dict[str, Element]:
    """The attributes that nodes or edges may have, by id."""
    found = graph.findall(f"attributes[@class='{owner}']/attribute")
    return {xml.required(one, "id"): one for one in found}


def _defaults(declared: dict[str, Element]) -> Attributes:
    defaults = {
        one.get("title", key): xml.typed(one.findtext("default"), one.get("type"))
        for key, one in declared.items()
    }
    return xml.without_blanks(defaults)


def _attributes(element: Element, declared: dict[str, Element]) -> Attributes:
    """An attribute that changes with time gets a list of values, which is refused as a weight."""
    texts: dict[str, list[str | None]] = {}
    for value in element.findall("attvalues/attvalue"):
        key = value.get("for") or xml.required(value, "id")
        texts.setdefault(key, []).append(value.get("value"))
    given = {}
    for key, over_time in texts.items():
        declaration = declared[key].attrib if key in declared else {}
        values = [xml.typed(text, declaration.get("type")) for text in dict.fromkeys(over_time)]
        given[declaration.get("title", key)] = values if len(values) > 1 else values[0]
    own = {name: element.get(name) for name in ("label", "weight")}
    return xml.without_blanks(own) | xml.without_blanks(given)
