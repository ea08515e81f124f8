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
    _, graph = xml.root_and_graph(data, reading, "GEXF")
    usual_type = graph.get("defaultedgetype", "undirected")
    network = Network("GEXF", usual_type == "directed")
    declared = _declared(graph, "node")
    for node in graph.iter("node"):
        network.nodes[xml.required(node, "id")] = _attributes(node, declared)
    declared = _declared(graph, "edge")
    for edge in graph.iter("edge"):
        ends = xml.required(edge, "source"), xml.required(edge, "target")
        is_directed = edge.get("type", usual_type).lower() == "directed"
        network.edges.append(Edge(*ends, is_directed, _attributes(edge, declared)))
    return network.listing(reading)


def _declared(graph: Element, owner: str) -> dict[str, Element]:
    """The attributes that nodes or edges may have, by id."""
    found = graph.findall(f"attributes[@class='{owner}']/attribute")
    return {xml.required(one, "id"): one for one in found}


def _attributes(element: Element, declared: dict[str, Element]) -> Attributes:
    """One that changes with time has a list of values, which is refused as a weight."""
    texts: dict[str, list[str | None]] = {}
    for value in element.findall("attvalues/attvalue"):
        key = value.get("for") or xml.required(value, "id")
        texts.setdefault(key, []).append(value.get("value"))
    defaults, given = {}, {}
    for key, declaration in declared.items():
        name, type = declaration.get("title", key), declaration.get("type")
        defaults[name] = xml.typed(declaration.findtext("default"), type)
        if values := [xml.typed(text, type) for text in dict.fromkeys(texts.pop(key, []))]:
            given[name] = values if len(values) > 1 else values[0]
    given |= {key: values if len(values) > 1 else values[0] for key, values in texts.items()}
    own = xml.without_blanks({name: element.get(name) for name in ("label", "weight")})
    return xml.without_blanks(defaults) | own | xml.without_blanks(given)
