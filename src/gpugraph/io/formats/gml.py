"""GML files, parsed by NetworkX, once the text is in a form that it reads without loss."""

from __future__ import annotations

import re

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.attributed import Edge, Network
from gpugraph.io.reading import Reading
from gpugraph.runtime.libraries import failing_as, optional

# Strings and comments come first, so that nothing inside them is changed.
_TO_RESPELL = re.compile(
    r'"[^"]*"|#.*'
    r"|(?<![\w.])(?P<digits>\d++)(?P<exponent>[eE][-+]?\d+)"
    r"|\b(?P<key>directed|multigraph|key)(?=\s+[-+\d\"])"
    r"|\b(?P<graph>graph\s*\[)"
)
_RENAMED = "gpugraph_"


def parse(data: bytes, reading: Reading) -> Listing:
    nx = optional("networkx", "reading GML")
    with failing_as("it is not valid GML"):
        parsed = nx.parse_gml(_TO_RESPELL.sub(_respelt, data.decode()), label="id")
    is_directed = parsed.graph.get(f"{_RENAMED}directed", 0) not in (0, "0")
    network = Network("GML", is_directed, dict(parsed.nodes(data=True)))
    for source, target, given in parsed.edges(data=True):
        attributes = {name.removeprefix(_RENAMED): value for name, value in given.items()}
        own_direction = attributes.pop("directed", is_directed) not in (0, "0")  # Gephi's
        network.edges.append(Edge(source, target, own_direction, attributes))
    # Mark Newman's widely used files call the weight "value".
    return network.listing(reading, label="label", weights=("weight", "value"))


def _respelt(match: re.Match[str]) -> str:
    if match["digits"]:  # NetworkX would read 1e-05 as 1, and then an attribute e
        return f"{match['digits']}.0{match['exponent']}"
    # Only in a directed multigraph without keys does it keep every edge, the way round it is given.
    if match["key"]:
        return _RENAMED + match["key"]
    return f"{match['graph']} directed 1 multigraph 1 " if match["graph"] else match[0]
