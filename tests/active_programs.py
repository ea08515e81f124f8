"""Programs that use frontiers, directions, targets and the sweep's number, and their definition."""

import functools
import inspect
import math
import operator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

import gpugraph as gg

REDUCTIONS = {"min": (min, math.inf), "max": (max, -math.inf), "sum": (operator.add, 0)}


class Case(NamedTuple):
    program: gg.VertexProgram
    first: dict  # each field's first values, from the rows
    sources: list | None = None
    max_iter: int = 1000


def call(function, names):
    return function(*(names[name] for name in function.__code__.co_varnames[: arity(function)]))


@functools.cache
def arity(function):
    return len(inspect.signature(function).parameters)


def messages_of(matrix, directed, direction):
    """Each as its source, its target, and the names of its edge."""
    entries = sp.coo_array(matrix)
    for tail, head, weight in zip(
        *(one.tolist() for one in (*entries.coords, entries.data)), strict=True
    ):
        if direction != "in":
            yield tail, head, {"weight": weight, "forward": 1, "backward": int(not directed)}
        if direction == "in" or (direction == "both" and directed):
            yield head, tail, {"weight": weight, "forward": int(not directed), "backward": 1}


def by_definition(matrix, directed, case):
    """The fields, the number of sweeps and the sums' history, with every vertex in every sweep."""
    program, n = case.program, matrix.shape[0]
    combine, identity = REDUCTIONS.get(program.reduce) or (program.reduce, program.identity)
    columns = {name: first(np.arange(n)).tolist() for name, first in case.first.items()}
    columns |= {"vertex": range(n), "out_degree": np.diff(sp.csr_array(matrix).indptr).tolist()}
    vertices = [{name: column[row] for name, column in columns.items()} for row in range(n)]
    edges = list(messages_of(matrix, directed, program.direction))
    senders = set(range(n) if case.sources is None else case.sources)

    def sums(sweep):
        return {
            name: sum(call(function, vertex | {"sweep": sweep}) for vertex in vertices)
            for name, function in (program.sums or {}).items()
        }

    history = [sums(-1)]
    for sweep in range(case.max_iter):
        everywhere = history[-1] | {"sweep": sweep}
        totals = [identity] * n
        for source, target, edge in edges:
            if source in senders or not program.active:
                of_target = {f"target_{name}": value for name, value in vertices[target].items()}
                message = call(program.message, vertices[source] | of_target | edge | everywhere)
                totals[target] = combine(totals[target], message)
        senders = set()
        for row, vertex in enumerate(vertices):
            new = call(program.update, vertex | everywhere | {"incoming": totals[row]})
            fields = dict(zip(case.first, new if isinstance(new, tuple) else (new,), strict=True))
            if vertex | fields != vertex:
                vertex.update(fields)
                senders.add(row)
        history.append(sums(sweep))
        if not senders:
            break
    fields = {name: [vertex[name] for vertex in vertices] for name in case.first}
    return fields, sweep + 1, {name: [one[name] for one in history[1:]] for name in history[0]}


def check(name, graph, **options):
    case, rows = CASES[name], np.arange(graph.n_vertices)
    case = case._replace(sources=case.sources and [row % len(rows) for row in case.sources])
    first = {field: of_rows(rows) for field, of_rows in case.first.items()}
    found = gg.run(
        graph, case.program, first, sources=case.sources, max_iter=case.max_iter, **options
    )
    values, history = (
        {k: v.tolist() for k, v in one.items()} for one in (found.values, found.history)
    )
    assert (values, found.sweeps, history) == by_definition(graph.to_scipy(), graph.directed, case)


def from_first_row(rows):
    return np.where(rows == 0, 0, np.inf)


CASES = {
    "shortest paths": Case(
        gg.VertexProgram(
            lambda value, weight: value + weight,
            "min",
            lambda value, incoming: min(value, incoming),
            active=True,
        ),
        {"value": from_first_row},
        sources=[0],
    ),
    # A vertex changes once more after its last message, and a message sent twice would show.
    "pulses": Case(
        gg.VertexProgram(
            lambda value, sweep, forward: (value + sweep + forward) % 3 == 0,
            "sum",
            lambda incoming: incoming,
            active=True,
            direction="both",
        ),
        {"value": lambda rows: rows % 2 * 2},
        sources=[0, 3],
        max_iter=7,
    ),
    "levelling": Case(
        gg.VertexProgram(
            lambda value, target_value, target_out_degree, odd: (
                max(value - target_value, 0) // 3 + (target_out_degree + int(odd)) % 2
            ),
            "sum",
            lambda value, incoming, sweep, vertex: value + incoming % 4 + (sweep == vertex),
            sums={"odd": lambda value, sweep: (value + sweep) % 2},
            active=True,
            direction="in",
        ),
        {"value": lambda rows: rows * 7 % 31},
        sources=[1, 2, 4],
        max_iter=5,
    ),
    "nearest": Case(
        gg.VertexProgram(
            lambda hops, origin: (hops + 1, origin),
            lambda a, b: a if a < b else b,
            lambda hops, origin, incoming: (
                incoming if incoming < (hops, origin) else (hops, origin)
            ),
            identity=(2**40, 0),
            active=True,
        ),
        {"hops": lambda rows: (rows % 11 > 0) * 10**6, "origin": lambda rows: rows},
    ),
    "differences": Case(
        gg.VertexProgram(
            lambda value, target_value, target_vertex, weight, backward: (
                abs(value - target_value) + target_vertex + weight * backward
            ),
            "max",
            lambda incoming, sweep: max(incoming, 0) % (5 + sweep),
            sums={"total": lambda value: value},
            direction="both",
        ),
        {"value": lambda rows: rows % 5.0},
        max_iter=3,
    ),
}
