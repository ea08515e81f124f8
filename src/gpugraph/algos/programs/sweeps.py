"""The driver of vertex programs: placing the data in an engine's layout, and sweeping."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gpugraph import kernels
from gpugraph.algos.programs.engines import Engine, Layout
from gpugraph.kernels.programs.binding import Inputs, Program
from gpugraph.layouts.checks import weight_type
from gpugraph.layouts.device_graph import Pattern
from gpugraph.layouts.host_graph import Host
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.device import Array, Device
from gpugraph.runtime.progress import BATCH_SECONDS, Progress, batches

COMPILED_PROGRAMS = 128  # that stay in memory
MOST_SWEEPS = 2**32 - 1
MOST_FIRST_SWEEPS = 512  # in one launch, before their time is known


class Derived(NamedTuple):
    """A column that depends on the graph alone, so that it is cached with the layout."""

    dtype: np.dtype
    build: Callable[..., Array]  # of the pattern and `arguments`
    on_host: Callable[..., np.ndarray]  # likewise of a `Host`
    arguments: tuple[Any, ...] = ()


class Data(NamedTuple):
    """Columns are arrays in the graph's order, scalars or `Derived`. Values are overwritten."""

    values: Mapping[str, Any]
    vertex_data: Mapping[str, Any] = {}
    edge_data: Mapping[str, Any] = {}
    parameters: Mapping[str, Any] = {}


class Outcome(NamedTuple):
    values: list[Array]  # on the device
    sweeps: int
    converged: bool


def _vertices(pattern: Pattern) -> Array:
    return pattern.device.xp.arange(pattern.n, dtype=np.int32)


def _in_degrees(pattern: Pattern) -> Array:
    return pattern.device.xp.diff(pattern.incoming.start.view(np.int32))


GRAPH_COLUMNS = {
    "vertex": Derived(np.dtype(np.int32), _vertices, lambda host: np.arange(host.n)),
    "out_degree": Derived(np.dtype(np.int32), Pattern.degrees, Host.out_degrees),
    "in_degree": Derived(np.dtype(np.int32), _in_degrees, Host.in_degrees),
}


def weight_column(weights: Weights) -> Derived:
    return Derived(
        np.dtype(weight_type(weights.values.dtype)), _weight_values, _weight_values, (weights,)
    )


def sweep(
    pattern: Pattern,
    program: Program,
    data: Data,
    engine: Engine,
    max_iter: int | None = None,
    may_renumber: bool = False,
) -> Outcome:
    """Without `max_iter`, until the program converges."""
    device, steps = pattern.device, steps_for(pattern.device, program, data)
    if not pattern.n:
        return Outcome([device.xp.empty(0, one.dtype) for one in data.values.values()], 0, True)
    layout, prepare = engine.choose(pattern, steps, may_renumber)
    values = [_placed(pattern, layout, False, column) for column in data.values.values()]
    run = prepare(
        (
            *values,
            *(_placed(pattern, layout, False, column) for column in data.vertex_data.values()),
            *(_placed(pattern, layout, True, column) for column in data.edge_data.values()),
            *data.parameters.values(),
        )
    )

    limit, needed = MOST_SWEEPS if max_iter is None else min(max_iter, MOST_SWEEPS), None
    guess = max(
        (pattern.n + pattern.m) / device.edges_per_second, BATCH_SECONDS / MOST_FIRST_SWEEPS
    )
    with Progress(None, "sweep", engine.progress) as bar:
        for batch in batches(limit, guess, 1):
            needed = run(batch)
            bar.advance((needed or batch.stop) - batch.start)
            if needed:
                break
    if layout.place is not None:
        values = [column[layout.place] for column in values]
    return Outcome(values, needed or limit, needed is not None)


def steps_for(device: Device, program: Program, data: Data) -> Any:
    inputs = Inputs(*(tuple((name, one.dtype) for name, one in part.items()) for part in data))
    return _steps(kernels.load(device, "steps").Steps, program, inputs)


@functools.lru_cache(COMPILED_PROGRAMS)
def _steps(make: Any, program: Program, inputs: Inputs) -> Any:
    return make(program, inputs)


def _placed(pattern: Pattern, layout: Layout, per_edge: bool, column: Any) -> Array:
    if isinstance(column, np.generic):
        return pattern.device.xp.full(pattern.n, column)
    if isinstance(column, Derived):
        return pattern.layout(_derive, layout, per_edge, column)
    order = pattern.layout(_origin, layout) if per_edge else layout.order
    column = pattern.device.upload(column)
    return column if order is None else column[order]


def _derive(pattern: Pattern, layout: Layout, per_edge: bool, column: Derived) -> Array:
    order = layout.origin(pattern) if per_edge else layout.order
    array = column.build(pattern, *column.arguments).astype(column.dtype, copy=False)
    return array if order is None else array[order]


def _origin(pattern: Pattern, layout: Layout) -> Array:
    return layout.origin(pattern)


def _weight_values(graph: Pattern | Host, weights: Weights) -> Array:
    return weights.values
