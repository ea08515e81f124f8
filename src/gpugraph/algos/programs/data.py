"""What a vertex program's sweeps are given, and what they return."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gpugraph.kernels.programs import steps_type
from gpugraph.kernels.programs.binding import Inputs, Program
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.host_graph import HostGraph
from gpugraph.layouts.weights import Weights, weight_type
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

COMPILED_PROGRAMS = 128  # that stay in memory
MAX_SWEEPS = 2**32 - 1

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps


class Derived(NamedTuple):
    """A column that depends on the graph alone, so that it is cached with the layout."""

    dtype: np.dtype
    build: Callable[..., Array]  # of the pattern and `arguments`
    on_host: Callable[..., np.ndarray]  # likewise of a `HostGraph`
    arguments: tuple[Any, ...] = ()


class Data(NamedTuple):
    """Columns are arrays in the graph's order, scalars or `Derived`. Values are overwritten."""

    values: Mapping[str, Any]
    vertex_data: Mapping[str, Any] = {}
    edge_data: Mapping[str, Any] = {}
    parameters: Mapping[str, Any] = {}


class Outcome(NamedTuple):
    values: list[Array]  # on the device, or on the host if the call is streamed
    sweeps: int
    converged: bool


def _vertices(pattern: DeviceGraph) -> Array:
    return pattern.device.xp.arange(pattern.n, dtype=np.int32)


def _in_degrees(pattern: DeviceGraph) -> Array:
    return pattern.device.xp.diff(pattern.incoming.indptr.view(np.int32))


GRAPH_COLUMNS = {
    "vertex": Derived(np.dtype(np.int32), _vertices, lambda host: np.arange(host.n)),
    "out_degree": Derived(np.dtype(np.int32), DeviceGraph.degrees, HostGraph.out_degrees),
    "in_degree": Derived(np.dtype(np.int32), _in_degrees, HostGraph.in_degrees),
}


def weight_column(weights: Weights) -> Derived:
    return Derived(
        np.dtype(weight_type(weights.values.dtype)), _weight_values, _weight_values, (weights,)
    )


def steps_for(device: Device, program: Program, data: Data) -> Steps:
    inputs = Inputs(*(tuple((name, one.dtype) for name, one in part.items()) for part in data))
    make: Callable[[Program, Inputs], Steps] = steps_type(device)
    return _steps(make, program, inputs)


@functools.lru_cache(COMPILED_PROGRAMS)
def _steps(make: Callable[[Program, Inputs], Steps], program: Program, inputs: Inputs) -> Steps:
    return make(program, inputs)


def _weight_values(graph: DeviceGraph | HostGraph, weights: Weights) -> Array:
    return weights.values
