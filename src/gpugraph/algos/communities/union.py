"""Several layers as one graph, whose row for a vertex is its rows in all the layers, end to end."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.communities.quantized import QuantizedGraph, resident_level
from gpugraph.algos.communities.streamed.level import partitioned_level, row_bounds
from gpugraph.layouts.directions import along, rows_on_host, weights_along
from gpugraph.layouts.joined import joined, joined_on_host, joined_values
from gpugraph.layouts.on_host.graph import as_scipy
from gpugraph.layouts.weights import Weights, cast
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


class Addend(NamedTuple):
    call: Call  # with this layer as its graph
    graph: QuantizedGraph
    share: float  # of the union's weight


def union_of(addends: Sequence[Addend]) -> QuantizedGraph:
    """The layers' union, which is the same to the last bit on the device and on the host."""
    call = addends[0].call
    if call.partitioned:
        bounds = row_bounds(call, [addend.call.host_graph for addend in addends], "both")
        own = joined_on_host([_host_matrix(addend, call.own(bounds)) for addend in addends])
        call.agree_on_extremes(own.weights, own.weights)
        return QuantizedGraph(partitioned_level(call, own, bounds, is_weighted=True), own.weights)
    parts = [along(addend.call.device_graph, "both").outgoing for addend in addends]
    rows = joined(call.device, parts)
    weights = Weights(joined_values(call.device, parts, map(_device_values, addends), np.float64))
    return QuantizedGraph(resident_level(rows, weights), weights)


def _host_matrix(addend: Addend, span: range) -> sp.csr_array:
    both = rows_on_host(addend.call.host_graph, "both", span)
    values = _rescaled(addend, Device(), both.csr.weights, both.m)
    return as_scipy(both.rows.indptr, both.csr.indices, values)


def _device_values(addend: Addend) -> Array:
    weights = addend.graph.weights
    weights = weights and weights_along(addend.call.device_graph, weights, "both")
    return _rescaled(addend, addend.call.device, weights and weights.values, addend.graph.exact.m)


def _rescaled(addend: Addend, device: Device, weights: Array, count: int) -> Array:
    """These `count` weights as float64, on the scale where the layer's add up to its share."""
    graph = addend.graph
    per_unit = addend.share / graph.total_degree
    if graph.weights is None:
        return device.xp.full(count, per_unit, np.float64)
    largest = graph.weights.largest  # dividing by it first keeps all within a float's range
    values = cast(device, weights, np.float64) / largest
    values *= math.ldexp(largest, graph.shift) * per_unit
    return values
