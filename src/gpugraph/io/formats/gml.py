"""GML files, parsed by NetworkX."""

from __future__ import annotations

import re

from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.convert.networkx import attributes_of, listing_of
from gpugraph.io.formats.node_labels import with_labels
from gpugraph.io.reading import Reading
from gpugraph.runtime.libraries import failing_as, optional


def parse(data: bytes, reading: Reading) -> Listing:
    nx = optional("networkx", "reading GML")
    text = data.decode()
    if not re.search(r"(?m)^[^\S\n]*+multigraph\s+1", text):  # others repeat edges unannounced
        text = re.sub(r"(?m)(^|\s)(graph\s*\[)", r"\1\2 multigraph 1 ", text, count=1)
    with failing_as("it is not valid GML"):
        network = nx.parse_gml(text, label="id")
    names = {name for data in attributes_of(network) for name in data}
    # Mark Newman's widely used files call the weight "value".
    uses_value = reading.weight is True and "value" in names and "weight" not in names
    listing = listing_of(network, "value" if uses_value else reading.weight, "GML")
    return with_labels(listing, network, reading, usual="label")
