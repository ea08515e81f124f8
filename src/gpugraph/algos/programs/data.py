"""What a vertex program's sweeps are given, and what they return."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.on_host.csr import Block
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.weights import Weights, weight_type
from gpugraph.runtime.arrays import Array, is_on_gpu
from gpugraph.runtime.device import Device

MAX_SWEEPS = 2**32 - 1  # a kernel reports its count as uint32


class GraphColumn(NamedTuple):
    """A column that follows from the graph, such as its degrees, and is kept with its layouts.

    It is built at first use, in the graph's own order of vertices or of outgoing entries. An
    edge column may go on with a value for each entry turned round; see `layouts.directions`.
    A rank builds only its own, a block of the graph's rows at a time.
    """

    dtype: np.dtype
    on_device: Callable[..., Array]  # builds it from a `DeviceGraph` and `arguments`
    on_host: Callable[..., np.ndarray]  # or from a `HostGraph`, a `Block` and those
    arguments: tuple[Hashable, ...] = ()
    is_symmetric: bool = False  # an edge has one value, up to rounding, whichever way it is stored


# A number for each vertex or entry, in the graph's order. One scalar may stand for every vertex's.
Column: TypeAlias = Array | np.generic | GraphColumn


class ProgramData(NamedTuple):
    """What a program's functions can ask for, by name. Sweeps may overwrite arrays in `values`."""

    values: Mapping[str, Column]
    vertex_data: Mapping[str, Column] = {}
    edge_data: Mapping[str, Column] = {}
    parameters: Mapping[str, np.generic] = {}


class SweepResult(NamedTuple):
    """Where the sweeps ended."""

    values: list[Array]  # one for each field: on `Call.home`
    sweeps: int
    converged: bool
    history: list[Array]  # for each of the program's sums, its value after each sweep

    @classmethod
    def of(cls, values: list[Array], sums: Iterable[np.ndarray], converged: bool) -> SweepResult:
        """`sums` are tables with a row of `Sums` for each sweep, and there is at least one."""
        changes, *history = np.concatenate(list(sums)).T.copy()
        return cls(values, len(changes), converged, history)


def copy_on(device: Device, column: Array) -> Array:
    """The column on the device, in memory of its own."""
    uploaded = device.upload(column)
    return uploaded.copy() if is_on_gpu(uploaded) == is_on_gpu(column) else uploaded


def _vertices(graph: DeviceGraph) -> Array:
    return graph.device.xp.arange(graph.n, dtype=np.int32)


def _vertices_on_host(host: HostGraph, block: Block) -> np.ndarray:
    return np.arange(block.rows.start, block.rows.stop)


def _out_degrees_on_host(host: HostGraph, block: Block) -> np.ndarray:
    return host.rows.lengths(block.rows)


def _in_degrees(graph: DeviceGraph) -> Array:
    return graph.device.xp.diff(graph.incoming.indptr.view(np.int32))


def _in_degrees_on_host(host: HostGraph, block: Block) -> np.ndarray:
    return host.in_degrees()[block.rows.start : block.rows.stop]


def _weight_values(graph: DeviceGraph, weights: Weights) -> Array:
    return weights.values


def _weights_on_host(host: HostGraph, block: Block, weights: Weights) -> np.ndarray:
    return weights.values[block.entries]


# The vertex data that every program has.
GRAPH_COLUMNS = {
    "vertex": GraphColumn(np.dtype(np.int32), _vertices, _vertices_on_host),
    "out_degree": GraphColumn(np.dtype(np.int32), DeviceGraph.degrees, _out_degrees_on_host),
    "in_degree": GraphColumn(np.dtype(np.int32), _in_degrees, _in_degrees_on_host),
}


def _origins(graph: DeviceGraph) -> Array:
    return graph.device.xp.arange(2 * graph.m)


def _origins_on_host(host: HostGraph, block: Block) -> np.ndarray:
    return np.arange(block.entries.start, block.entries.stop) + host.m * block.is_turned


def _goes(graph: DeviceGraph, forward: bool) -> Array:
    return ((_origins(graph) < graph.m) == forward) | (not graph.directed)


def _goes_on_host(host: HostGraph, block: Block, forward: bool) -> np.ndarray:
    return ((_origins_on_host(host, block) < host.m) == forward) | (not host.directed)


ORIGINS = GraphColumn(np.dtype(np.int64), _origins, _origins_on_host)
# Edge data that says which way a message goes along its arc. An undirected edge is both.
WAY_COLUMNS = {
    "forward": GraphColumn(np.dtype(np.int32), _goes, _goes_on_host, (True,)),
    "backward": GraphColumn(np.dtype(np.int32), _goes, _goes_on_host, (False,)),
}


def weight_column(weights: Weights) -> GraphColumn:
    """The graph's weights, as edge data."""
    dtype = np.dtype(weight_type(weights.values.dtype))
    return GraphColumn(dtype, _weight_values, _weights_on_host, (weights,))
