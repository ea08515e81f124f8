"""GML files, parsed by NetworkX, once the text is in a form that it reads without loss."""

from __future__ import annotations

import re

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.attributed import Edge, Network, truth
from gpugraph.io.reading import Reading
from gpugraph.runtime.libraries import failing_as, optional

# Strings and comments come first, so that nothing inside them is changed.
_STRING_OR_COMMENT = r'"[^"]*"|#.*'
_EDGE = re.compile(rf"(?i){_STRING_OR_COMMENT}|\b(edge)\s*\[")
_TO_RESPELL = re.compile(
    rf"{_STRING_OR_COMMENT}"
    r"|(?<![\w.])(?P<digits>\d++)(?P<exponent>[eE][-+]?\d+)"
    r"|\b(?P<key>directed|multigraph|key)(?=\s+[-+\d\"])"
    r"|\b(?P<graph>graph\s*\[)"
)
_RENAMED = "gpugraph_"  # before each key that NetworkX would act on


def parse(data: bytes, reading: Reading) -> Listing:
    nx = optional("networkx", "reading GML")
    text = data.decode()
    with failing_as("it is not valid GML"):
        parsed = nx.parse_gml(_TO_RESPELL.sub(_respelt, text), label="id")
    is_directed = truth("directed", parsed.graph.get(f"{_RENAMED}directed", False))
    network = Network("GML", is_directed, list(parsed.nodes(data=True)))
    for source, target, given in parsed.edges(data=True):
        attributes = {name.removeprefix(_RENAMED): value for name, value in given.items()}
        own_direction = truth("directed", attributes.pop("directed", is_directed))  # Gephi's
        network.edges.append(Edge(source, target, own_direction, attributes))
    network.note_unread_edges(sum(map(bool, _EDGE.findall(text))), reading)
    # Mark Newman's widely used files call the weight "value".
    return network.listing(reading, label="label", weights=("weight", "value"))


def _respelt(match: re.Match[str]) -> str:
    if match["digits"]:  # NetworkX would read 1e-05 as 1, and then an attribute e
        return f"{match['digits']}.0{match['exponent']}"
    # Only in a directed multigraph without keys does it keep every edge, the way round it is given.
    if match["key"]:
        return _RENAMED + match["key"]
    return f"{match['graph']} directed 1 multigraph 1 " if match["graph"] else match[0]
