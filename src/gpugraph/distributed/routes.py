"""Which vertices a rank shares with each of the others, given everyone's `Part`.

A part keeps its vertices in the graph's order, so two ranks list those that they share alike.
"""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from gpugraph.kernels.mirrors.types import SharedVertices
from gpugraph.layouts.on_host.partitions import Part
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device


class Route(NamedTuple):
    """The rows whose values this rank sends to each rank, and those that take each rank's."""

    senders: SharedVertices
    receivers: SharedVertices


class Routes(NamedTuple):
    """Each is None if no rank has a mirror on it, so that all skip that step."""

    reduce: Route | None  # from mirrors to masters
    broadcast: Route | None  # from masters to mirrors


def routes_of(device: Device, comm: Comm, part: Part, is_both_ways: bool) -> Routes:
    """The part's routes, on the device. All ranks must call this together.

    Edges write their targets and read their sources, so only mirrors of targets reduce, and only
    those of sources receive broadcasts. With `is_both_ways`, all mirrors do both.
    """
    if comm.size == 1:
        return Routes(None, None)
    if not all(comm.allgather(is_both_ways in part.routes)):
        kinds = [np.ones(part.n, bool)] if is_both_ways else part.degrees[::-1] > 0
        part.routes[is_both_ways] = [_agree(comm, part, is_selected) for is_selected in kinds]
    found = [route and _uploaded(device, route) for route in part.routes[is_both_ways]]
    of_targets, of_sources = found[0], found[-1]  # both ways, one route serves as either
    return Routes(of_targets, of_sources and Route(of_sources.receivers, of_sources.senders))


def _agree(comm: Comm, part: Part, is_selected: np.ndarray) -> Route | None:
    """The route from the selected mirrors to their masters, whose ranks are told in bitsets."""
    is_selected[part.masters] = False
    mirrors = np.flatnonzero(is_selected).astype(np.uint32)
    if not any(comm.allgather(len(mirrors))):
        return None
    is_mirrored = np.zeros(part.bounds[-1], bool)  # by row of the whole graph
    is_mirrored[part.vertices[mirrors]] = True
    bitsets = [np.packbits(is_mirrored[first:end]) for first, end in pairwise(part.bounds)]
    masters = [
        (np.flatnonzero(np.unpackbits(bits)) + part.masters.start).astype(np.uint32)
        for bits in comm.alltoall(bitsets)
    ]
    return Route(
        SharedVertices(mirrors, mirrors.searchsorted(part.local_bounds).tolist()),
        SharedVertices(np.concatenate(masters), list(accumulate(map(len, masters), initial=0))),
    )


def _uploaded(device: Device, route: Route) -> Route:
    return Route(*(SharedVertices(device.upload(rows), start) for rows, start in route))
