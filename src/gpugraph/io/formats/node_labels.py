"""Naming the vertices of a file that NetworkX has parsed."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.reading import Reading
from gpugraph.io.tables.spellings import ids_of


def with_labels(listing: Listing, network: Any, reading: Reading, usual: str | None) -> Listing:
    """The listing, named by the attribute asked for, else by `usual` if it serves, else by id."""
    names = list(network)
    label = reading.label or usual
    if label not in (None, "id"):
        labels = [data.get(label) for data in network.nodes.values()]
        given = [str(one) for one in labels if one is not None]
        if len(set(given)) == len(names):
            names = given
        elif reading.label:
            present = sorted({"id", *chain.from_iterable(network.nodes.values())})
            raise ValueError(
                f"label={label!r} does not give each node its own name; the nodes' attributes are "
                f"{', '.join(map(repr, present))}"
            )
        elif given:
            reading.doubts.append(
                "its labels are not distinct, so the vertices go by their ids; say which attribute "
                "names them with label= (--label)"
            )
    spellings = list(map(str, names))
    ids, row_of = ids_of(spellings)
    if len(ids) < len(names):  # such as 7 and 7.0, which the file has told apart
        ids, row_of = np.unique(np.array(spellings, object), return_inverse=True)
    return listing._replace(ids=ids, tails=row_of[listing.tails], heads=row_of[listing.heads])
