"""GraphML files, parsed by NetworkX."""

from __future__ import annotations

import io

from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.convert.networkx import listing_of
from gpugraph.io.formats.node_labels import with_labels
from gpugraph.io.reading import Reading
from gpugraph.io.text import as_utf8
from gpugraph.runtime.libraries import failing_as, optional


def parse(data: bytes, reading: Reading) -> Listing:
    nx = optional("networkx", "reading GraphML")
    # Unless an encoding is given, the XML declares its own.
    text = as_utf8(data, reading.encoding).decode() if reading.encoding else None
    with failing_as("it is not valid GraphML"):
        network = nx.read_graphml(io.StringIO(text) if text else io.BytesIO(data))
    listing = listing_of(network, reading.weight, "GraphML")
    return with_labels(listing, network, reading, usual=None)
